package workload

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

const (
	// revisionAnnotation holds a ReplicaSet's revision number.
	revisionAnnotation = "deployment.kubernetes.io/revision"
	// formerRevisionsAnnotation lists a ReplicaSet's former numbers, since a revision that is restored gets a new one.
	formerRevisionsAnnotation = "deployment.kubernetes.io/revision-history"
	// restoredAnnotation does that job for a ControllerRevision, which keeps no such list. It is set on the owner,
	// and holds NUMBER=NAME of the last revision that was restored by number.
	restoredAnnotation = "kubeplay/restored-revision"
	causeAnnotation    = "kubernetes.io/change-cause"
)

// revision is one version of a workload's pod template, read from a ReplicaSet or a ControllerRevision.
type revision struct {
	name          string
	number        int64
	formerNumbers []string
	template      map[string]any
	// current is set if the workload has this template now.
	current bool
	cause   string
	created time.Time
}

// history is an object's revisions, oldest first.
type history []revision

// Revision is an entry of an object's history. It leaves out the pod template, which may hold secrets.
type Revision struct {
	Number int64
	// Name is that of the ReplicaSet or ControllerRevision.
	Name    string
	Current bool
	Cause   string
	Created time.Time
	Images  []string
}

// Revisions lists the object's revisions, oldest first. None is current until the controller has seen the object's template.
func (e Editor) Revisions(ctx context.Context, object *unstructured.Unstructured) ([]Revision, error) {
	all, err := e.history(ctx, object)
	revisions := make([]Revision, len(all))
	for i, r := range all {
		revisions[i] = Revision{Number: r.number, Name: r.name, Current: r.current, Cause: r.cause, Created: r.created, Images: r.images()}
	}
	return revisions, err
}

func (r revision) images() []string {
	images := []string{}
	for _, container := range nested.Maps(r.template, "spec", "containers") {
		images = append(images, nested.Text(container, "image"))
	}
	return images
}

// hasHistory reports whether the kind keeps revisions of its pod template.
func (e Editor) hasHistory() bool {
	return e.Resource.Group == "apps" && slices.Contains([]string{"Deployment", "DaemonSet", "StatefulSet"}, e.Resource.Kind)
}

func (e Editor) isDeployment() bool { return e.Resource.Kind == "Deployment" }

func templateOf(object *unstructured.Unstructured) map[string]any {
	return nested.Map(object.Object, "spec", "template")
}

// history reads the revisions that the object owns: ReplicaSets for a Deployment, and otherwise ControllerRevisions.
// It returns them oldest first, and marks those that match the object's pod template as current.
func (e Editor) history(ctx context.Context, object *unstructured.Unstructured) (history, error) {
	var spec metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(nested.Map(object.Object, "spec", "selector"), &spec); err != nil {
		return nil, fmt.Errorf("reading its selector: %w", err)
	}
	selector, err := metav1.LabelSelectorAsSelector(&spec)
	if err != nil {
		return nil, fmt.Errorf("reading its selector: %w", err)
	}
	resource := "controllerrevisions"
	read := fromControllerRevision
	if e.isDeployment() {
		resource = "replicasets"
		read = fromReplicaSet
	}
	records, err := query.List(ctx, e.Client, query.Selection{
		Resource:  cluster.Resource{GroupVersionResource: appsv1.SchemeGroupVersion.WithResource(resource), Namespaced: true},
		Namespace: object.GetNamespace(), Labels: selector.String(),
	})
	if err != nil {
		return nil, err
	}
	var all history
	for _, record := range records {
		if r := read(record, object); metav1.IsControlledBy(record, object) && r.number > 0 && r.template != nil {
			r.current = reflect.DeepEqual(r.template, templateOf(object))
			r.cause = record.GetAnnotations()[causeAnnotation]
			r.created = record.GetCreationTimestamp().Time
			all = append(all, r)
		}
	}
	slices.SortFunc(all, func(a, b revision) int { return cmp.Compare(a.number, b.number) })
	// A ControllerRevision lacks the defaults that a newer server adds, so it may be current without being equal.
	if len(all) > 0 && !e.isDeployment() && nested.Number(object.Object, "status", "observedGeneration") >= object.GetGeneration() {
		all[len(all)-1].current = true
	}
	return all, nil
}

// fromReplicaSet returns a ReplicaSet's revision, without the hash label that the controller adds to its template.
func fromReplicaSet(record, _ *unstructured.Unstructured) revision {
	annotations := record.GetAnnotations()
	r := revision{
		name:          record.GetName(),
		formerNumbers: strings.Split(annotations[formerRevisionsAnnotation], ","),
		template:      templateOf(record),
	}
	r.number, _ = strconv.ParseInt(annotations[revisionAnnotation], 10, 64)
	unstructured.RemoveNestedField(r.template, "metadata", "labels", appsv1.DefaultDeploymentUniqueLabelKey)
	return r
}

// fromControllerRevision returns a ControllerRevision's revision, without the patch directive that is stored in its template.
func fromControllerRevision(record, owner *unstructured.Unstructured) revision {
	r := revision{
		name:     record.GetName(),
		number:   nested.Number(record.Object, "revision"),
		template: nested.Map(record.Object, "data", "spec", "template"),
	}
	delete(r.template, "$patch")
	if number, name, _ := strings.Cut(owner.GetAnnotations()[restoredAnnotation], "="); name == r.name {
		r.formerNumbers = []string{number}
	}
	return r
}

// previous returns the newest revision that is not current, or nil if there is none.
// It goes by the template, since the numbers lag until the controller has seen the latest change.
func (h history) previous() *revision {
	for i := range slices.Backward(h) {
		if !h[i].current {
			return &h[i]
		}
	}
	return nil
}

// byNumber returns the revision that has this number, or else the one that had it before it was restored.
func (h history) byNumber(number int64) (*revision, error) {
	target := strconv.FormatInt(number, 10)
	numbers := make([]string, len(h))
	for i, r := range h {
		numbers[i] = strconv.FormatInt(r.number, 10)
	}
	found := slices.Index(numbers, target)
	if found < 0 {
		found = slices.IndexFunc(h, func(r revision) bool { return slices.Contains(r.formerNumbers, target) })
	}
	if found < 0 {
		return nil, fmt.Errorf("it has no revision %d; its revisions are: %s", number, cmp.Or(strings.Join(numbers, ", "), "none"))
	}
	return &h[found], nil
}
