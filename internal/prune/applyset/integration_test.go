//go:build integration

package applyset_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/prune"
	"kubeplay/internal/prune/applyset"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// connect returns a client for the options.
func connect(t *testing.T, options cluster.Options) *cluster.Client {
	t.Helper()
	client, err := cluster.NewPool().Connect(t.Context(), options)
	testfaults.Must(t, err)
	return client
}

// direct returns an administrator's client for the test cluster.
func direct(t *testing.T) *cluster.Client {
	t.Helper()
	return connect(t, cluster.Options{KubeconfigPaths: []string{testcluster.Kubeconfig(t)}})
}

// through returns a client whose requests reach the test cluster only as the fault lets them.
func through(t *testing.T, fault func(w http.ResponseWriter, r *http.Request, cluster http.Handler)) *cluster.Client {
	t.Helper()
	return connect(t, cluster.Options{Host: testcluster.Front(t, fault), APIKey: "dummy"})
}

// app is a set named app, in a namespace of its own.
type app struct {
	t     *testing.T
	admin *cluster.Client
	prune.Set
	state apply.State
	check bool
}

func newApp(t *testing.T) app {
	t.Helper()
	parent := prune.Parent{Namespace: testcluster.Namespace(t), Name: "app"}
	return app{t: t, admin: direct(t), Set: prune.Set{Parent: parent, LockTimeout: time.Minute}, state: apply.Present}
}

// ran is the result of one run: the pruned names, the warnings and the error.
type ran struct {
	pruned, warnings string
	err              error
}

// run applies the manifests as the set. Each is YAML in which NS stands for the namespace, or just the name of a ConfigMap.
func (a app) run(client *cluster.Client, manifests ...string) ran {
	objects := make([]*unstructured.Unstructured, len(manifests))
	for i, text := range manifests {
		if !strings.HasPrefix(text, "{") {
			text = "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: NS, name: " + text + "}}"
		}
		objects[i] = &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(strings.ReplaceAll(text, "NS", a.Namespace)), &objects[i].Object); err != nil {
			return ran{err: err}
		}
	}
	log := &notice.Log{}
	applier := &apply.Applier{Client: client, State: a.state, DryRun: a.check}
	outcome, err := applyset.Run(notice.With(a.t.Context(), log), applier, a.Set, objects)
	if err == nil {
		err = outcome.Applied.Err(a.t.Context(), a.check)
	}
	var names []string
	for _, c := range outcome.Pruned {
		names = append(names, strings.ReplaceAll(c.Object.GetName(), a.Namespace, "NS"))
	}
	return ran{strings.Join(names, " "), strings.Join(log.Warnings(), "\n"), err}
}

// want expects a success that pruned these names, with these warnings, or with none if none is given.
func (a app) want(got ran, pruned string, warnings ...string) {
	a.t.Helper()
	if got.err != nil || got.pruned != pruned || len(warnings) == 0 && got.warnings != "" ||
		slices.ContainsFunc(warnings, func(warning string) bool { return !strings.Contains(got.warnings, warning) }) {
		a.t.Fatalf("want %q pruned with the warnings %q, got %q, %q, %v", pruned, warnings, got.pruned, got.warnings, got.err)
	}
}

func (a app) wantConfigMaps(want string) {
	a.t.Helper()
	options := metav1.ListOptions{FieldSelector: "metadata.name!=kube-root-ca.crt"}
	list, err := a.admin.Typed().CoreV1().ConfigMaps(a.Namespace).List(a.t.Context(), options)
	testfaults.Must(a.t, err)
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	if got := strings.Join(names, " "); got != want {
		a.t.Errorf("want the ConfigMaps %q, got %q", want, got)
	}
}

// pausedAt returns a client that calls meanwhile before the first request that matches reaches the cluster.
func pausedAt(t *testing.T, matches func(*http.Request) bool, meanwhile func()) *cluster.Client {
	t.Helper()
	var once sync.Once
	return through(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if matches(r) {
			once.Do(meanwhile)
		}
		cluster.ServeHTTP(w, r)
	})
}

func isList(r *http.Request) bool { return r.URL.Query().Has("labelSelector") }

func TestRunUnchangedSetSendsNoWrite(t *testing.T) {
	t.Parallel()
	a := newApp(t)
	a.want(a.run(a.admin, "a", "b"), "")
	readOnly := through(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") {
			t.Errorf("it sent %s %s", r.Method, r.URL)
		}
		cluster.ServeHTTP(w, r)
	})
	for _, a.state = range []apply.State{apply.Present, apply.Created} {
		a.want(a.run(readOnly, "a", "b"), "")
	}
}

func TestRunFailedListPrunesNothing(t *testing.T) {
	t.Parallel()
	a := newApp(t)
	a.want(a.run(a.admin, "a", "old", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: account, namespace: NS}}"), "")
	got := a.run(through(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if isList(r) && strings.HasSuffix(r.URL.Path, "/serviceaccounts") {
			testfaults.Reject(w, http.StatusForbidden, "no")
			return
		}
		cluster.ServeHTTP(w, r)
	}), "a", "new")
	if got.pruned != "" || !strings.Contains(fmt.Sprint(got.err), "Nothing was pruned: the set's ServiceAccount objects cannot be listed") {
		t.Errorf("got %+v", got)
	}
	a.wantConfigMaps("a new old")
	a.want(a.run(a.admin, "a"), "new old account")
}

func TestRunKeepsReplacedCopiedAndTakenObjects(t *testing.T) {
	t.Parallel()
	a := newApp(t)
	a.want(a.run(a.admin, "a", "replaced", "released", "taken"), "")
	ctx := t.Context()
	configMaps := a.admin.Typed().CoreV1().ConfigMaps(a.Namespace)
	for name, metadata := range map[string]string{
		"released": `{"labels": null}`,
		"taken":    `{"annotations": {"meta.helm.sh/release-name": "web"}}`,
	} {
		_, err := configMaps.Patch(ctx, name, types.MergePatchType, []byte(`{"metadata": `+metadata+`}`), metav1.PatchOptions{})
		testfaults.Must(t, err)
	}
	copied, err := configMaps.Get(ctx, "a", metav1.GetOptions{})
	testfaults.Must(t, err)
	copyAs := func(name string) {
		copied.Name = name
		copied.ResourceVersion = ""
		copied.UID = ""
		_ = configMaps.Delete(ctx, name, metav1.DeleteOptions{})
		if _, err := configMaps.Create(ctx, copied, metav1.CreateOptions{}); err != nil {
			t.Error(err)
		}
	}
	copyAs("copy")
	client := pausedAt(t, func(r *http.Request) bool { return r.Method == http.MethodDelete }, func() { copyAs("replaced") })
	a.want(a.run(client, "a"), "", "taken was not pruned: it now belongs to Helm", "replaced was not pruned: it changed")
	a.wantConfigMaps("a copy released replaced taken")
}

func TestRunKeepsMemberOnlyForNewOwner(t *testing.T) {
	t.Parallel()
	a := newApp(t)
	const service = "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: NS}, " +
		"spec: {clusterIP: None, ipFamilyPolicy: SingleStack, ports: [{port: 80}]%s}}"
	a.want(a.run(a.admin, "owner", "adopted", "marked, annotations: {meta.helm.sh/release-name: web}", fmt.Sprintf(service, ""),
		"{apiVersion: v1, kind: Endpoints, metadata: {name: web, namespace: NS}}"), "", "")
	configMaps := a.admin.Typed().CoreV1().ConfigMaps(a.Namespace)
	owner, err := configMaps.Get(t.Context(), "owner", metav1.GetOptions{})
	testfaults.Must(t, err)
	adoption := fmt.Appendf(nil, `{"metadata": {"ownerReferences": [
		{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": %q, "controller": true}]}}`, owner.UID)
	_, err = configMaps.Patch(t.Context(), "adopted", types.MergePatchType, adoption, metav1.PatchOptions{})
	testfaults.Must(t, err)
	a.want(a.run(a.admin, "owner", fmt.Sprintf(service, ", selector: {a: b}")), "marked",
		"adopted was not pruned: it now belongs to the ConfigMap owner")
}

func TestRunKeepsForeignKeyInParent(t *testing.T) {
	t.Parallel()
	a := newApp(t)
	a.want(a.run(a.admin, "a"), "")
	secrets := a.admin.Typed().CoreV1().Secrets(a.Namespace)
	_, err := secrets.Patch(t.Context(), a.Name, types.MergePatchType, []byte(`{"stringData": {"word": "kept"}}`), metav1.PatchOptions{})
	testfaults.Must(t, err)
	a.want(a.run(a.admin, "b", "a"), "")
	a.want(a.run(a.admin, "b"), "a")
	a.state = apply.Absent
	a.want(a.run(a.admin), "b")
	a.want(a.run(a.admin), "")
	left, err := secrets.Get(t.Context(), a.Name, metav1.GetOptions{})
	if err != nil || len(left.Data) != 1 || string(left.Data["word"]) != "kept" {
		t.Errorf("the Secret is %v: %v", left, err)
	}
}

func TestRunWaitsForLock(t *testing.T) {
	t.Parallel()
	for name, pause := range map[string]func(*http.Request) bool{
		"at a write": func(r *http.Request) bool {
			return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/configmaps")
		},
		"at a delete": func(r *http.Request) bool { return r.Method == http.MethodDelete },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newApp(t)
			a.want(a.run(a.admin, "both", "wanted-again"), "")
			second := make(chan ran, 1)
			client := pausedAt(t, pause, func() {
				impatient := a
				impatient.LockTimeout = 0
				if got := impatient.run(a.admin, "both"); !strings.Contains(fmt.Sprint(got.err), "another run holds the lock") {
					t.Errorf("got %+v", got)
				}
				go func() { second <- a.run(a.admin, "both", "second", "wanted-again") }()
			})
			a.want(a.run(client, "both", "first"), "wanted-again")
			a.want(<-second, "first")
			a.wantConfigMaps("both second wanted-again")
		})
	}
}

func TestRunFencesLateDelete(t *testing.T) {
	t.Parallel()
	a := newApp(t)
	a.want(a.run(a.admin, "a", "orders"), "")
	var deliver func() int
	client := through(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method != http.MethodDelete {
			cluster.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		held := r.Clone(t.Context())
		held.Body = io.NopCloser(bytes.NewReader(body))
		deliver = func() int {
			response := httptest.NewRecorder()
			cluster.ServeHTTP(response, held)
			return response.Code
		}
		testfaults.Reject(w, http.StatusRequestEntityTooLarge, "the proxy gave up")
	})
	if got := a.run(client, "a"); got.err == nil {
		t.Fatalf("got %+v", got)
	}
	a.want(a.run(a.admin, "a", "orders"), "")
	if code := deliver(); code != http.StatusConflict {
		t.Errorf("the late delete got the status %d", code)
	}
	orders, err := a.admin.Typed().CoreV1().ConfigMaps(a.Namespace).Get(t.Context(), "orders", metav1.GetOptions{})
	if err != nil || len(orders.Annotations) > 0 {
		t.Errorf("got %v, %v", orders, err)
	}
}

// lampsAt returns the CRD of the kind Lamp, which serves these versions and stores the first.
func lampsAt(versions ...string) string {
	for i, version := range versions {
		versions[i] = fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object}}}", version, i == 0)
	}
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: lamps.NS.example.com},
		spec: {group: NS.example.com, scope: Namespaced, names: {kind: Lamp, plural: lamps},
		versions: [` + strings.Join(versions, ",") + `]}}`
}

func TestRunKeepsObjectWhenNamespaceCRDOrVersionIsDropped(t *testing.T) {
	t.Parallel()
	a := newApp(t)
	a.Namespace += "-own" // The set brings its parent's namespace.
	t.Cleanup(func() {
		_ = a.admin.Typed().CoreV1().Namespaces().Delete(context.Background(), a.Namespace, metav1.DeleteOptions{})
	})
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: NS}}"
	const role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NS}}"
	lamp := func(version string) string {
		return "{apiVersion: NS.example.com/" + version + ", kind: Lamp, metadata: {name: lamp, namespace: NS}}"
	}
	a.want(a.run(a.admin, role, lamp("v1beta1"), lampsAt("v1beta1"), namespace), "")
	for _, a.check = range []bool{true, false} {
		a.want(a.run(a.admin, role, lamp("v1"), lampsAt("v1", "v1beta1"), namespace), "")
	}
	a.want(a.run(a.admin, role, lamp("v1")), "", "List Namespace in prune.allow", "List CustomResourceDefinition in prune.allow")
	a.Allow = []string{"Namespace", "CustomResourceDefinition"}
	a.want(a.run(a.admin, role, lamp("v1")), "",
		"Namespace "+a.Namespace+" was not pruned: it would take with it Lamp ", ".com was not pruned: it would take")
	a.want(a.run(a.admin, role), "lamps.NS.example.com lamp", "it holds the set's parent")
	a.state = apply.Absent
	a.want(a.run(a.admin), "NS NS")
	a.want(a.run(a.admin), "")
}
