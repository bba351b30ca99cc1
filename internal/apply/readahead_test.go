//go:build integration

package apply

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// lampRun is one run's tasks on a custom kind, whose CRD someone else changes.
type lampRun struct {
	t               *testing.T
	pool            *cluster.Pool
	access          cluster.Options
	namespace, kind string
}

func newLampRun(t *testing.T, access cluster.Options) lampRun {
	t.Helper()
	namespace := testcluster.Namespace(t)
	kind := "Lamp" + strings.ReplaceAll(namespace, "-", "")
	return lampRun{t: t, pool: cluster.NewPool(), access: access, namespace: namespace, kind: kind}
}

func (r lampRun) group() string { return r.namespace + ".kubeplay.test" }

// task returns the client of the run's next task.
func (r lampRun) task() *cluster.Client {
	client, err := r.pool.Connect(r.t.Context(), r.access)
	testfaults.Must(r.t, err)
	return client
}

// outsider returns a client that shares no cache with the run.
func (r lampRun) outsider() *cluster.Client {
	client, err := cluster.NewPool().Connect(r.t.Context(), cluster.Options{KubeconfigPaths: []string{testcluster.Kubeconfig(r.t)}})
	testfaults.Must(r.t, err)
	return client
}

// lamp returns the definition of the run's one object.
func (r lampRun) lamp(apiVersion string) []*unstructured.Unstructured {
	text := fmt.Sprintf("apiVersion: %s, kind: %s, metadata: {name: desk, namespace: %s}", apiVersion, r.kind, r.namespace)
	return []*unstructured.Unstructured{parse(r.t, text)}
}

// install has an outsider create the CRD and the object. remove deletes the CRD, and returns once its kind is gone.
func (r lampRun) install(plural, scope, subresources string) (remove func()) {
	crd := parse(r.t, fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]s.%[2]s},
  spec: {group: %[2]s, scope: %[3]s, names: {kind: %[4]s, plural: %[1]s}, versions: [{name: v1, served: true, storage: true,
    subresources: {%[5]s}, schema: {openAPIV3Schema: {type: object}}}]}`, plural, r.group(), scope, r.kind, subresources))
	admin := r.outsider()
	crds := []*unstructured.Unstructured{crd}
	changes := (&Applier{Client: admin, State: Present}).Run(r.t.Context(), append(crds, r.lamp(r.group()+"/v1")...))
	testfaults.Must(r.t, changes.Err(r.t.Context(), false))
	r.t.Cleanup(func() { (&Applier{Client: admin, State: Absent}).Run(context.Background(), crds) })
	return func() {
		testfaults.Must(r.t, (&Applier{Client: admin, State: Absent}).Run(r.t.Context(), crds)[0].Err)
		testfaults.Must(r.t, wait.PollUntilContextTimeout(r.t.Context(), 20*time.Millisecond, time.Minute, true,
			func(ctx context.Context) (bool, error) {
				_, err := r.outsider().Resolve(ctx, r.group()+"/v1", r.kind)
				return cluster.IsUnknownKind(err), nil
			}))
	}
}

// list reads the object as k8s_info does.
func (r lampRun) list(apiVersion string) ([]*unstructured.Unstructured, error) {
	selection := query.Selection{Namespace: r.namespace, Name: "desk"}
	_, list, err := query.ResolveAndList(r.t.Context(), r.task(), apiVersion, r.kind, selection)
	if err != nil {
		return nil, err
	}
	return list()
}

func TestChangedCRDMisleadsNoLaterTask(t *testing.T) {
	t.Parallel()
	access := cluster.Options{KubeconfigPaths: []string{testcluster.Kubeconfig(t)}}
	deletes := newLampRun(t, access)
	reads := deletes
	reads.pool = cluster.NewPool()
	apiVersions := []string{deletes.group() + "/v1", "v1"}
	crds := [][3]string{{"lamps", "Namespaced"}, {"lamps", "Cluster"}, {"lights", "Cluster"}, {"lights", "Cluster", "status: {}"}}
	for _, crd := range crds {
		remove := deletes.install(crd[0], crd[1], crd[2])
		for _, apiVersion := range apiVersions {
			if found, err := reads.list(apiVersion); err != nil || len(found) != 1 {
				t.Errorf("%v as %s: found %d objects: %v", crd, apiVersion, len(found), err)
			}
			change := (&Applier{Client: deletes.task(), State: Absent, DryRun: true}).Run(t.Context(), deletes.lamp(apiVersion))[0]
			if change.Err != nil || !change.Changed || (len(change.Resource.Subresources) > 0) != (crd[2] != "") {
				t.Errorf("%v as %s: the delete gives %+v", crd, apiVersion, change)
			}
		}
		remove()
	}
	if _, err := reads.list(apiVersions[0]); !cluster.IsUnknownKind(err) {
		t.Errorf("a list without the CRD gives %v", err)
	}
	change := (&Applier{Client: deletes.task(), State: Patched}).Run(t.Context(), deletes.lamp(apiVersions[0]))[0]
	if !cluster.IsUnknownKind(change.Err) {
		t.Errorf("a patch without the CRD gives %v", change.Err)
	}
}

func TestDiscoverySharesRoundTripWithRead(t *testing.T) {
	t.Parallel()
	// barrier holds the requests to the paths that it maps to true, until all of them have arrived.
	type barrier struct {
		paths   map[string]bool
		waiting atomic.Int32
		open    chan struct{}
	}
	var current atomic.Pointer[barrier]
	front := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if b := current.Load(); b != nil && b.paths[r.URL.Path] {
			if int(b.waiting.Add(1)) == len(b.paths) {
				close(b.open)
			}
			select {
			case <-b.open:
			case <-r.Context().Done():
			}
		}
		server.ServeHTTP(w, r)
	})
	run := newLampRun(t, cluster.Options{Host: front, APIKey: "dummy"})
	run.install("lamps", "Namespaced", "")
	discovery := "/apis/" + run.group() + "/v1"
	for _, apiVersion := range []string{run.group() + "/v1", "v1"} {
		current.Store(nil)
		_, err := run.list(apiVersion)
		testfaults.Must(t, err)
		for name, task := range map[string]func() error{
			"a list": func() error {
				_, err := run.list(apiVersion)
				return err
			},
			"an apply": func() error {
				return (&Applier{Client: run.task(), State: Present}).Run(t.Context(), run.lamp(apiVersion))[0].Err
			},
		} {
			b := &barrier{paths: map[string]bool{discovery: true}, open: make(chan struct{})}
			b.paths[discovery+"/namespaces/"+run.namespace+"/lamps/desk"] = true
			if apiVersion == "v1" {
				b.paths["/apis"] = true
			}
			current.Store(b)
			if err := task(); err != nil || int(b.waiting.Load()) != len(b.paths) {
				t.Errorf("%s as %s sent %d requests to %v: %v", name, apiVersion, b.waiting.Load(), b.paths, err)
			}
		}
	}
}

func TestServerSideApplyFollowsChangedMergeRules(t *testing.T) {
	t.Parallel()
	run := newLampRun(t, cluster.Options{KubeconfigPaths: []string{testcluster.Kubeconfig(t)}})
	run.install("lamps", "Namespaced", "")
	// setMapType gives the CRD a spec that merges in this way, and returns once the server uses that schema.
	setMapType := func(mapType string) {
		crd := parse(t, fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: lamps.%s},
  spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {%[2]s: {type: boolean},
    spec: {type: object, x-kubernetes-map-type: %[2]s, additionalProperties: {type: string}}}}}}]}`, run.group(), mapType))
		admin := run.outsider()
		testfaults.Must(t, (&Applier{Client: admin, State: Patched}).Run(t.Context(), []*unstructured.Unstructured{crd})[0].Err)
		trial := run.lamp(run.group() + "/v1")
		trial[0].Object[mapType] = true
		testfaults.Must(t, wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true,
			func(ctx context.Context) (bool, error) {
				change := (&Applier{Client: admin, State: Patched, DryRun: true}).Run(ctx, trial)[0]
				return change.Changed, change.Err
			}))
	}
	applyKey := func(manager string) *Change {
		lamp := run.lamp(run.group() + "/v1")
		lamp[0].Object["spec"] = map[string]any{manager: "x"}
		applier := &Applier{Client: run.task(), State: Present, Strategy: ServerSide, Manager: manager, ForceConflicts: true}
		change := applier.Run(t.Context(), lamp)[0]
		testfaults.Must(t, change.Err)
		return change
	}
	setMapType("granular")
	applyKey("one")
	applyKey("two")
	setMapType("atomic")
	change := applyKey("one")
	if spec := fmt.Sprint(change.Object.Object["spec"]); !change.Changed || spec != "map[one:x]" {
		t.Errorf("changed is %v and the spec %s, want the other manager's key removed", change.Changed, spec)
	}
}
