//go:build integration && !nopods

package engine

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

func TestRoleInAnsibleOperator(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 6*time.Minute)
	defer cancel()
	cluster := dynamic.NewForConfigOrDie(testfaults.Admin(t))
	namespace := testcluster.Namespace(t)
	project := filepath.Join(testenv.Root(), "tests", "testdata", "operator")
	operator, err := e2e.Play{}.Environment(t).StartOperator(ctx, cluster, project, namespace)
	testfaults.Must(t, err)
	defer operator.Stop()
	websites := cluster.Resource(testenv.Websites).Namespace(namespace)
	website, err := testenv.ExampleObject("website.yml")
	testfaults.Must(t, err)
	website, err = websites.Create(ctx, website, metav1.CreateOptions{})
	testfaults.Must(t, err)

	// The first reconcile creates everything. The second follows a patch that has no effect on the role's tasks.
	// The third changes the page, its copy and the release, and runs two more tasks.
	for _, step := range []struct {
		spec    string
		changed int
	}{{"", 8}, {`{"replicas":1}`, 0}, {`{"page":"last"}`, 5}} {
		if step.spec != "" {
			_, err = websites.Patch(ctx, website.GetName(), types.MergePatchType, []byte(`{"spec":`+step.spec+`}`), metav1.PatchOptions{})
			testfaults.Must(t, err)
		}
		reconcile, err := operator.Next(ctx)
		testfaults.Must(t, err)
		if reconcile.Changed != step.changed {
			t.Errorf("after %q, want %d changes, got %+v", step.spec, step.changed, reconcile)
		}
		testfaults.Must(t, testenv.AwaitSuccess(ctx, websites, website.GetName()))
		eventually(t, "the engine to end", func() bool { return !hasEngine(namespace) })
	}

	countObjects := func() (owned, all int) {
		for _, resource := range []schema.GroupVersionResource{
			{Version: "v1", Resource: "configmaps"}, {Version: "v1", Resource: "secrets"}, {Version: "v1", Resource: "services"},
			{Group: "apps", Version: "v1", Resource: "deployments"},
		} {
			options := metav1.ListOptions{FieldSelector: "metadata.name!=kube-root-ca.crt"}
			list, err := cluster.Resource(resource).Namespace(namespace).List(ctx, options)
			testfaults.Must(t, err)
			for _, object := range list.Items {
				all++
				if len(object.GetOwnerReferences()) == 1 && object.GetOwnerReferences()[0].UID == website.GetUID() {
					owned++
				}
			}
		}
		return owned, all
	}
	if owned, all := countObjects(); owned != all || all < 6 {
		t.Errorf("%d of %d objects have their owner", owned, all)
	}
	testfaults.Must(t, websites.Delete(ctx, website.GetName(), metav1.DeleteOptions{}))
	eventually(t, "the objects to be deleted", func() bool {
		_, all := countObjects()
		return all == 0
	})
}

// eventually fails the test unless done returns true within two minutes.
// That allows for the garbage collector, which discovers new kinds every 30 seconds.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	if !e2e.Eventually(2*time.Minute, done) {
		t.Fatalf("timed out waiting for %s", what)
	}
}

// hasEngine reports whether an engine runs under the operator of a namespace.
func hasEngine(namespace string) bool {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		line, _ := os.ReadFile(process + "/cmdline")
		if !bytes.Contains(line, []byte("\x00--controller=")) {
			continue
		}
		variables, _ := os.ReadFile(process + "/environ")
		if bytes.Contains(variables, []byte("WATCH_NAMESPACE="+namespace)) {
			return true
		}
	}
	return false
}
