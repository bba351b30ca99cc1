//go:build integration

package storm

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// upgradeWrites is how many writes it takes to go from the first of setVersions to the second:
// taking the lock, two objects, two deletions, and releasing the lock.
const upgradeWrites = 6

// setVersions lists the ConfigMaps in each version of a pruned set.
var setVersions = [][]string{{"kept", "old", "old-too"}, {"kept", "new"}, {"kept", "newer"}}

// A run is killed just after each of its writes in turn.
// Half of the reruns apply another version, so they must prune the killed run's work.
func TestStormKillsDuringPrune(t *testing.T) {
	t.Parallel()
	var trials sync.WaitGroup
	// These use goroutines, since parallel subtests would each hold one of go test's few slots while waiting for a lock to expire.
	for step := range int32(upgradeWrites) {
		for _, rerun := range []int{1, 2} {
			trials.Go(func() {
				t.Run(fmt.Sprintf("write %d, then version %d", step+1, rerun), func(t *testing.T) { killAndRerun(t, step+1, rerun) })
			})
		}
	}
	trials.Wait()
}

// killAndRerun applies version 0 of the set, and kills a run of version 1 after write number step.
// It then applies the version rerun, and checks that exactly its objects and a non-member are left.
func killAndRerun(t *testing.T, step int32, rerun int) {
	t.Helper()
	namespace := testcluster.Namespace(t)
	apply := func(version int, access map[string]any) e2e.Play {
		var objects []any
		for _, name := range setVersions[version] {
			objects = append(objects, map[string]any{
				"metadata": map[string]any{"name": name},
				"data":     map[string]any{"version": fmt.Sprint(version)},
			})
		}
		access["kind"] = "ConfigMap"
		access["namespace"] = namespace
		access["definition"] = objects
		access["prune"] = map[string]any{"set": "app"}
		return e2e.Play{Command: []string{e2e.Installed(t).Binary, "run", "k8s", testfaults.File(t, t.TempDir(), "task.json", access)}}
	}
	apply(0, map[string]any{}).Pass(t)
	configMaps := kubernetes.NewForConfigOrDie(testfaults.Admin(t)).CoreV1().ConfigMaps(namespace)
	kept, err := configMaps.Get(t.Context(), "kept", metav1.GetOptions{})
	testfaults.Must(t, err)
	bystander := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "bystander", Labels: kept.Labels}}
	_, err = configMaps.Create(t.Context(), bystander, metav1.CreateOptions{})
	testfaults.Must(t, err)

	var writes atomic.Int32
	pid := make(chan int, 1)
	front := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") {
			cluster.ServeHTTP(w, r)
			return
		}
		// Writes after the kill are dropped.
		count := writes.Add(1)
		switch {
		case count < step:
			cluster.ServeHTTP(w, r)
		case count == step:
			cluster.ServeHTTP(httptest.NewRecorder(), r)
			_ = syscall.Kill(<-pid, syscall.SIGKILL)
		}
	})
	killed := apply(1, map[string]any{"host": front, "api_key": "dummy"}).Start(t)
	pid <- killed.Pid
	if output, code := killed.Wait(t); code != -1 {
		t.Fatalf("the run was not killed, and ended with status %d:\n%s", code, output)
	}

	apply(rerun, map[string]any{}).Pass(t)
	e2e.WantText(t, apply(rerun, map[string]any{}).Pass(t), `"changes": []`)
	list, err := configMaps.List(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name!=kube-root-ca.crt"})
	testfaults.Must(t, err)
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	if want := append([]string{"bystander"}, setVersions[rerun]...); !slices.Equal(names, want) {
		t.Errorf("want %v, got %v", want, names)
	}
}
