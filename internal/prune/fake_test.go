package prune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"kubeplay/internal/base/notice"
)

// fakeCluster is a cluster in memory, with the set shop in it.
type fakeCluster struct {
	t *testing.T

	mu      sync.Mutex
	parent  *corev1.Secret
	objects map[Member]*unstructured.Unstructured
	version int
	// writes has a line for each write, such as "delete ConfigMap shop/old".
	writes []string
	// listErrors holds the response to each list that fails, by "Kind" or "Kind/namespace".
	listErrors map[string]error
	// user is unknown if it has no name.
	user authenticationv1.UserInfo
}

func newFakeCluster(t *testing.T) *fakeCluster {
	return &fakeCluster{t: t, objects: map[Member]*unstructured.Unstructured{}, listErrors: map[string]error{}}
}

var errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no rule"))

var groups = map[string]string{
	"Deployment": "apps", "ReplicaSet": "apps", "StatefulSet": "apps", "CronJob": "batch", "Lamp": "example.com",
	"Role": rbacGroup, "RoleBinding": rbacGroup, "ClusterRole": rbacGroup, "ClusterRoleBinding": rbacGroup,
	"CustomResourceDefinition": crdKind.Group, "APIService": "apiregistration.k8s.io", "Ingress": ingressKind.Group,
	"ValidatingWebhookConfiguration": "admissionregistration.k8s.io", "ImageStream": imageGroup, "ImageStreamTag": imageGroup,
}

var clusterScoped = []string{
	"Namespace", "CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding", "APIService", "ValidatingWebhookConfiguration",
}

// parse reads "Kind namespace/name {other fields}". The namespace is shop if it is left out, and the UID is the name.
func (w *fakeCluster) parse(text string) *unstructured.Unstructured {
	words := strings.SplitN(text+" ", " ", 3)
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(words[2]), &object.Object); err != nil {
		w.t.Fatalf("%s: %v", text, err)
	}
	namespace, name, namespaced := strings.Cut(words[1], "/")
	if !namespaced {
		namespace = shop.Namespace
		name = words[1]
	}
	if !slices.Contains(clusterScoped, words[0]) {
		object.SetNamespace(namespace)
	}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: groups[words[0]], Version: "v1", Kind: words[0]})
	object.SetName(name)
	if object.GetUID() == "" {
		object.SetUID(types.UID(name))
	}
	return object
}

// put writes objects as someone else would.
func (w *fakeCluster) put(texts ...string) {
	for _, text := range texts {
		w.store(w.parse(text))
	}
}

func (w *fakeCluster) store(object *unstructured.Unstructured) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.version++
	object = object.DeepCopy()
	object.SetResourceVersion(strconv.Itoa(w.version))
	w.objects[MemberOf(object)] = object
}

func (w *fakeCluster) get(member Member) *unstructured.Unstructured {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.objects[member].DeepCopy()
}

// edit changes a live object as someone else would.
func (w *fakeCluster) edit(text string, change func(*unstructured.Unstructured)) {
	object := w.get(MemberOf(w.parse(text)))
	change(object)
	w.store(object)
}

func (w *fakeCluster) remove(text string) { delete(w.objects, MemberOf(w.parse(text))) }

func (w *fakeCluster) note(write string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writes = append(w.writes, write)
}

// task is one run of the set. It is the run's Store, Cluster and Applier.
type task struct {
	*fakeCluster
	Set
	definitions []string
	// before is called ahead of each step, such as "write parent" or "delete ConfigMap shop/old", and may fail it.
	before func(ctx context.Context, step string) error
	// loseResponses makes Update call its edit again after each write.
	loseResponses bool
}

// task returns a run of the set that defines these objects, each in the form that parse reads.
func (w *fakeCluster) task(definitions ...string) *task {
	pass := func(context.Context, string) error { return nil }
	return &task{fakeCluster: w, Set: Set{Parent: shop, LockTimeout: 2 * time.Minute}, definitions: definitions, before: pass}
}

// removal returns a run that removes the set.
func (w *fakeCluster) removal() *task {
	t := w.task()
	t.Remove = true
	return t
}

// result is what a run did.
type result struct {
	Outcome
	t                *testing.T
	pruned, warnings string
	err              error
	// writes holds those of all runs since this one started.
	writes []string
}

func (t *task) run() result {
	t.mu.Lock()
	earlier := len(t.writes)
	t.mu.Unlock()
	log := &notice.Log{}
	outcome, err := Run(notice.With(t.t.Context(), log), t.Set, t, t, t)
	var names []string
	for _, object := range outcome.Pruned {
		names = append(names, object.GetName())
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return result{outcome, t.t, strings.Join(names, " "), strings.Join(log.Warnings(), "\n"), err, slices.Clone(t.writes[earlier:])}
}

// prunes expects a success that pruned these names, with a warning for each text and no other.
func (r result) prunes(names string, warnings ...string) result {
	r.t.Helper()
	missing := slices.ContainsFunc(warnings, func(warning string) bool { return !strings.Contains(r.warnings, warning) })
	if r.err != nil || r.pruned != names || missing || len(slices.Collect(strings.Lines(r.warnings))) != len(warnings) {
		r.t.Errorf("want %q pruned with the warnings %q, got %q, %q, %v", names, warnings, r.pruned, r.warnings, r.err)
	}
	return r
}

// fails expects an error that contains each text.
func (r result) fails(texts ...string) result {
	r.t.Helper()
	for _, text := range texts {
		if r.err == nil || !strings.Contains(r.err.Error(), text) {
			r.t.Errorf("want an error with %q, got %v", text, r.err)
		}
	}
	return r
}

// writesNothing expects that no run has written since this one started.
func (r result) writesNothing() {
	r.t.Helper()
	if len(r.writes) > 0 {
		r.t.Errorf("want no write, got %q", r.writes)
	}
}

// wantObjects expects the cluster to hold exactly these names, sorted by kind and name.
func (w *fakeCluster) wantObjects(want string) {
	w.t.Helper()
	var names []string
	for _, member := range slices.SortedFunc(maps.Keys(w.objects), compareMembers) {
		names = append(names, member.Name)
	}
	if got := strings.Join(names, " "); got != want {
		w.t.Errorf("want the objects %q, got %q", want, got)
	}
}

func (t *task) Get(context.Context) (*corev1.Secret, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.parent, nil
}

func (t *task) Update(ctx context.Context, edit func(*corev1.Secret) (*corev1.Secret, error)) (*corev1.Secret, error) {
	if err := t.before(ctx, "write parent"); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	edited, err := edit(t.parent)
	if err != nil || edited == t.parent {
		return edited, err
	}
	t.version++
	if edited != nil {
		edited.UID = "parent"
		edited.ResourceVersion = strconv.Itoa(t.version)
	}
	t.parent = edited
	t.writes = append(t.writes, "write parent")
	if t.loseResponses {
		_, err = edit(t.parent)
	}
	return t.parent, err
}

func (t *task) List(_ context.Context, q Query) (found []*unstructured.Unstructured, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	selector, err := labels.Parse(q.Labels)
	if err := cmp.Or(err, t.listErrors[q.Kind.Kind], t.listErrors[q.Kind.Kind+"/"+q.Namespace]); err != nil {
		return nil, err
	}
	for member, object := range t.objects {
		named := cmp.Or(q.Namespace, member.Namespace) == member.Namespace && cmp.Or(q.Name, member.Name) == member.Name
		if member.GroupKind != q.Kind || !named || !selector.Matches(labels.Set(object.GetLabels())) {
			continue
		}
		object = object.DeepCopy()
		maps.DeleteFunc(object.Object, func(field string, _ any) bool {
			return q.MetadataOnly && !slices.Contains([]string{"apiVersion", "kind", "metadata"}, field)
		})
		found = append(found, object)
	}
	return found, nil
}

func (t *task) Kinds(context.Context) (kinds []Kind, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for member := range t.objects {
		if kind := (Kind{member.GroupKind, member.Namespace != ""}); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds, nil
}

func (t *task) User(context.Context) (authenticationv1.UserInfo, error) {
	if t.user.Username == "" {
		return t.user, errors.New("the server has no SelfSubjectReview")
	}
	return t.user, nil
}

func (t *task) Delete(ctx context.Context, object *unstructured.Unstructured, preconditions metav1.Preconditions) (bool, error) {
	member := MemberOf(object)
	step := "delete " + member.String()
	if err := t.before(ctx, step); err != nil {
		return false, fmt.Errorf("%s: %w", member, err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch live := t.objects[member]; {
	case live == nil:
		return false, nil
	case *preconditions.UID != live.GetUID(),
		preconditions.ResourceVersion != nil && *preconditions.ResourceVersion != live.GetResourceVersion():
		return false, apierrors.NewConflict(schema.GroupResource{}, member.Name, errors.New("a precondition failed"))
	case t.DryRun:
		return true, nil
	case member.GroupKind == namespaceKind && member.Name == shop.Namespace:
		t.parent = nil
	}
	delete(t.objects, member)
	t.writes = append(t.writes, step)
	return true, nil
}

func (t *task) Touch(ctx context.Context, object *unstructured.Unstructured) error {
	err := t.before(ctx, "touch "+MemberOf(object).String())
	if live := t.get(MemberOf(object)); live != nil {
		t.store(live)
	}
	return err
}

func (t *task) AwaitGone(ctx context.Context, objects []*unstructured.Unstructured) (failures []error) {
	for _, object := range objects {
		failures = append(failures, t.before(ctx, "await "+MemberOf(object).String()))
	}
	return failures
}

func (t *task) Preview(ctx context.Context) (desired []Desired, err error) {
	for _, text := range t.definitions {
		definition := t.parse(text)
		if HasLabel(kindOf(definition)) {
			definition.SetLabels(labels.Merge(definition.GetLabels(), labels.Set{PartOfLabel: t.ID()}))
		}
		live := t.get(MemberOf(definition))
		if live != nil {
			definition.SetResourceVersion(live.GetResourceVersion())
		}
		desired = append(desired, Desired{
			Member:     MemberOf(definition),
			Definition: definition,
			Object:     live,
			Changes:    !reflect.DeepEqual(live, definition),
		})
	}
	return desired, t.before(ctx, "preview")
}

func (t *task) CreateNamespace(ctx context.Context) error { return t.before(ctx, "create namespace") }

func (t *task) Apply(ctx context.Context, lock *Lock) ([]Desired, error) {
	desired, _ := t.Preview(ctx)
	for i, d := range desired {
		desired[i].Object = d.Definition
		if !d.Changes || t.DryRun {
			continue
		}
		step := "write " + d.Member.String()
		if err := cmp.Or(lock.Confirm(ctx), t.before(ctx, step)); err != nil {
			return desired, err
		}
		if !lock.HasMember(d.Member) {
			t.t.Errorf("%s is written without a record", d.Member)
		}
		t.store(d.Definition)
		t.note(step)
	}
	return desired, t.before(ctx, "wait")
}

// at makes the task do something the first time that it reaches a step.
func (t *task) at(step string, do func() error) *task {
	var once sync.Once
	earlier := t.before
	t.before = func(ctx context.Context, now string) error {
		err := earlier(ctx, now)
		if now == step && err == nil {
			once.Do(func() { err = do() })
		}
		return err
	}
	return t
}
