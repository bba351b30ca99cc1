//go:build integration

package predict

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
)

var (
	seeds     = flag.Uint64("seeds", 2, "how many seeds TestPlanOfGeneratedPlays runs")
	firstSeed = flag.Uint64("first-seed", 1, "the seed that TestPlanOfGeneratedPlays starts at")
)

var (
	namespaces = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	crds       = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
)

// TestPlanOfGeneratedPlays plans and then runs two versions of a random play, starting from nothing.
// Each plan must write nothing, and list exactly what the run then changes. For an odd seed the plays converge, so the
// plan after the last run must be empty. For an even one, tasks also undo each other's work.
func TestPlanOfGeneratedPlays(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			e := newEnvironment(t)
			chart := e2e.WriteTree(t, chartFiles)
			g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), namespace: e.namespace, chart: chart, churn: seed%2 == 0}
			var playbook string
			for range 2 {
				playbook = e2e.TempFile(t, "playbook.yml", g.play())
				planned := e.plan(t, playbook)
				e2e.Play{Command: []string{"ansible-playbook", playbook}, Env: e.env}.Pass(t)
				_, done := e.witness.take()
				if !slices.Equal(sorted(planned), sorted(done)) {
					text, _ := os.ReadFile(playbook)
					t.Fatalf("the plan has\n%v\nbut the run made\n%v\nThe playbook:\n%s", sorted(planned), sorted(done), text)
				}
				t.Logf("%d changes", len(done))
			}
			if g.churn {
				return
			}
			if again := e.plan(t, playbook); len(again) > 0 {
				t.Errorf("the plan after the run has %v, want nothing", again)
			}
		})
	}
}

// sorted returns changes by object, and for each object by action.
func sorted(changes []change) []change {
	return slices.SortedFunc(slices.Values(changes), func(a, b change) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name), cmp.Compare(a.action, b.action))
	})
}

// environment is the part of the cluster that a generated play writes to.
type environment struct {
	namespace string
	cluster   dynamic.Interface
	witness   *witness
	// env sends a run's requests through the witness.
	env map[string]string
}

func newEnvironment(t *testing.T) *environment {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", testcluster.Kubeconfig(t))
	if err != nil {
		t.Fatal(err)
	}
	config.QPS = -1
	namespace := fmt.Sprintf("plan-%08x", rand.Uint32())
	e := &environment{namespace: namespace, cluster: dynamic.NewForConfigOrDie(config), witness: startWitness(t)}
	e.env = map[string]string{"KUBECONFIG": e2e.KubeconfigFile(t, mapping{"server": e.witness.url}, mapping{})}
	t.Cleanup(func() {
		for resource, name := range map[schema.GroupVersionResource]string{namespaces: e.namespace, crds: e.crdName()} {
			err := e.cluster.Resource(resource).Delete(e2e.Context(), name, metav1.DeleteOptions{})
			if err != nil && !apierrors.IsNotFound(err) {
				t.Error(err)
			}
		}
	})
	return e
}

func (e *environment) crdName() string { return "backups." + e.namespace + ".test" }

// plan runs `kubeplay plan`, checks its exit status and that it wrote nothing, and returns its changes.
func (e *environment) plan(t *testing.T, playbook string) (changes []change) {
	t.Helper()
	before := e.revisions(t)
	path := filepath.Join(t.TempDir(), "plan.json")
	output, code := e2e.Play{Command: []string{e2e.Installed(t).Binary, "plan", "--json", path, playbook}, Env: e.env}.Start(t).Wait(t)
	if writes, _ := e.witness.take(); writes > 0 {
		t.Fatalf("the plan sent %d writes that were no dry runs", writes)
	}
	if after := e.revisions(t); !maps.Equal(before, after) {
		t.Fatalf("the plan changed etcd's revisions from\n%v\nto\n%v", before, after)
	}
	var report struct {
		Changes []struct{ Action, Kind, Namespace, Name string }
	}
	text, err := os.ReadFile(path)
	if err := cmp.Or(err, json.Unmarshal(text, &report)); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if want := min(len(report.Changes), 1) * 2; code != want {
		t.Fatalf("the plan ended with status %d, want %d:\n%s", code, want, output)
	}
	for _, c := range report.Changes {
		// This stands for a revision that changes no object, and its own record is left out.
		if c.Kind != "Release" {
			changes = append(changes, change{action: c.Action, kind: strings.ToLower(c.Kind), namespace: c.Namespace, name: c.Name})
		}
	}
	return changes
}

// revisions returns the resourceVersion, which is etcd's revision of the last write, of each object that a play may write.
// It includes the namespace default, to which dry runs for a new namespace go.
func (e *environment) revisions(t *testing.T) map[string]string {
	t.Helper()
	found := map[string]string{}
	add := func(resource schema.GroupVersionResource, namespace, fields string) {
		list, err := e.cluster.Resource(resource).Namespace(namespace).List(t.Context(), metav1.ListOptions{FieldSelector: fields})
		if apierrors.IsNotFound(err) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, item := range list.Items {
			found[resource.Resource+"/"+namespace+"/"+item.GetName()] = item.GetResourceVersion()
		}
	}
	add(namespaces, "", "metadata.name="+e.namespace)
	add(crds, "", "metadata.name="+e.crdName())
	for _, name := range []string{"configmaps.v1.", "secrets.v1.", "services.v1.", "serviceaccounts.v1.", "deployments.v1.apps",
		"backups.v1." + e.namespace + ".test"} {
		resource, _ := schema.ParseResourceArg(name)
		add(*resource, e.namespace, "")
		add(*resource, metav1.NamespaceDefault, "metadata.name=web")
	}
	return found
}
