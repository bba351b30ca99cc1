package pick

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/cluster"
)

// podOption sets something in a test's pod.
type podOption func(*corev1.Pod)

// newPod returns a running pod that is not ready.
func newPod(name string, options ...podOption) *corev1.Pod {
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: map[string]string{"app": "web", "pod-template-hash": "1a"}},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning},
	}
	for _, option := range options {
		option(pod)
	}
	return pod
}

func isReady(pod *corev1.Pod) {
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
}

func isEvicted(pod *corev1.Pod) {
	pod.Status.Phase = corev1.PodFailed
	pod.Status.Reason = "Evicted"
}

func isTerminating(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.Unix(1, 0)) }

func createdAt(second int64) podOption {
	return func(pod *corev1.Pod) { pod.CreationTimestamp = metav1.Unix(second, 0) }
}

// ownedBy sets the pod's controller, whose UID is its name.
func ownedBy(kind, name string) podOption {
	return func(pod *corev1.Pod) {
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: name, UID: types.UID(name), Controller: new(true)}}
	}
}

func namesOf(pods []*corev1.Pod) string {
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	return strings.Join(names, " ")
}

const selectsWeb = `"spec": {"selector": {"matchLabels": {"app": "web"}}}`

// apiResponses holds the discovery documents and the workloads of the fake server, by path.
var apiResponses = map[string]string{
	"/api": `{"kind": "APIVersions", "versions": ["v1"]}`,
	"/apis": `{"kind": "APIGroupList", "groups": [
		{"name": "apps", "versions": [{"groupVersion": "apps/v1", "version": "v1"}]},
		{"name": "batch", "versions": [{"groupVersion": "batch/v1", "version": "v1"}]}]}`,
	"/api/v1": `{"kind": "APIResourceList", "groupVersion": "v1", "resources": [
		{"name": "services", "kind": "Service", "namespaced": true, "verbs": ["get", "list"]}]}`,
	"/apis/apps/v1": `{"kind": "APIResourceList", "groupVersion": "apps/v1", "resources": [
		{"name": "deployments", "kind": "Deployment", "namespaced": true, "verbs": ["get", "list"]}]}`,
	"/apis/batch/v1": `{"kind": "APIResourceList", "groupVersion": "batch/v1", "resources": [
		{"name": "jobs", "kind": "Job", "namespaced": true, "verbs": ["get", "list"]},
		{"name": "cronjobs", "kind": "CronJob", "namespaced": true, "verbs": ["get", "list"]}]}`,
	"/api/v1/namespaces/shop/services/external": `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "external"}}`,
	"/apis/apps/v1/namespaces/shop/deployments/web": `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, ` +
		selectsWeb + `}`,
	"/apis/batch/v1/namespaces/shop/jobs/done": `{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "done", "uid": "done"},
		"status": {"conditions": [{"type": "Complete", "status": "True"}]}, ` + selectsWeb + `}`,
	"/apis/batch/v1/namespaces/shop/cronjobs/nightly": `{"apiVersion": "batch/v1", "kind": "CronJob",
		"metadata": {"namespace": "shop", "name": "nightly", "uid": "nightly"}}`,
	"/apis/batch/v1/namespaces/shop/jobs": `{"apiVersion": "batch/v1", "kind": "JobList", "items": [` +
		jobJSON("old", "2030", "nightly") + "," + jobJSON("new", "2031", "nightly") + "," + jobJSON("other", "2032", "weekly") + `]}`,
}

func jobJSON(name, year, cronJob string) string {
	return fmt.Sprintf(`{"apiVersion": "batch/v1", "kind": "Job", %s, "metadata": {"name": %q, "uid": %[2]q,
		"creationTimestamp": "%s-01-01T00:00:00Z", "ownerReferences": [{"uid": %q, "controller": true}]}}`, selectsWeb, name, year, cronJob)
}

// searchIn returns a search of a fake server that has these pods. With no workload, it selects them all by their label.
func searchIn(t *testing.T, workload string, pods []*corev1.Pod) Pods {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/api/v1/namespaces/shop/pods":
			_ = json.NewEncoder(w).Encode(map[string]any{"apiVersion": "v1", "kind": "PodList", "items": append([]*corev1.Pod{}, pods...)})
		case apiResponses[r.URL.Path] != "":
			_, _ = io.WriteString(w, apiResponses[r.URL.Path])
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: server.URL, APIKey: "dummy"})
	if err != nil {
		t.Fatal(err)
	}
	return Pods{Client: client, Namespace: "shop", Workload: workload, Selector: labels.SelectorFromSet(labels.Set{"app": "web"})}
}

// searchCase is a search with the names of the pods that it must return, or a part of its error.
type searchCase struct {
	workload      string
	pods          []*corev1.Pod
	want, wantErr string
}

func (c searchCase) check(t *testing.T, got []*corev1.Pod, err error) {
	t.Helper()
	if namesOf(got) != c.want || (err != nil) != (c.wantErr != "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
		t.Errorf("got %q, %v; want %q, %q", namesOf(got), err, c.want, c.wantErr)
	}
}

func TestFind(t *testing.T) {
	for name, c := range map[string]searchCase{
		"a selector's ready pods": {
			pods: []*corev1.Pod{newPod("a"), newPod("b", isReady), newPod("c", isReady, isTerminating)},
			want: "b",
		},
		"a Deployment's own pods": {
			workload: "deployment.apps/web",
			pods: []*corev1.Pod{
				newPod("own", isReady, ownedBy("ReplicaSet", "web-1a")),
				newPod("canary", isReady, ownedBy("ReplicaSet", "web-canary-1a")),
				newPod("bare", isReady),
			},
			want: "own",
		},
		"a CronJob's latest Job": {
			workload: "cronjob.batch/nightly",
			pods: []*corev1.Pod{
				newPod("a", isReady, ownedBy("Job", "old")),
				newPod("b", isReady, ownedBy("Job", "new")),
				newPod("c", isReady, ownedBy("Job", "other")),
			},
			want: "b",
		},
		"a Job that has ended":       {workload: "job.batch/done", wantErr: "Job shop/done has ended"},
		"a Service with no selector": {workload: "service/external", wantErr: "has no selector of pods"},
		"a missing workload":         {workload: "deployment.apps/typo", wantErr: "cannot read deployment.apps/typo"},
		"no name":                    {workload: "deployment", wantErr: "must be KIND/NAME"},
		"too many parts":             {workload: "apps/deployment/web", wantErr: "must be KIND/NAME"},
	} {
		t.Run(name, func(t *testing.T) {
			found, err := searchIn(t, c.workload, c.pods).Find(t.Context())
			c.check(t, found.Usable, err)
		})
	}
}

// The timeout is zero, so each case lists the pods once.
func TestAll(t *testing.T) {
	for name, c := range map[string]searchCase{
		"ready and unready pods": {pods: []*corev1.Pod{newPod("a"), newPod("b", isReady)}, want: "b a"},
		"ended and terminating pods": {
			pods: []*corev1.Pod{newPod("a", isReady), newPod("b", isEvicted), newPod("c", isTerminating)},
			want: "a",
		},
		"no pod":               {wantErr: "Timed out waiting for a ready pod of the selector app=web in shop: no pod matches"},
		"a Job that has ended": {workload: "job.batch/done", wantErr: "Job shop/done has ended"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := searchIn(t, c.workload, c.pods).All(t.Context())
			c.check(t, got, err)
		})
	}
}

func TestComparePods(t *testing.T) {
	inSet := ownedBy("StatefulSet", "db")
	for name, want := range map[string][]*corev1.Pod{
		"ready first, evicted last": {newPod("c", isReady, createdAt(1)), newPod("b", createdAt(2)), newPod("a", isEvicted, createdAt(3))},
		"the newest first":          {newPod("b", createdAt(2)), newPod("a", createdAt(1))},
		"by name at the same age":   {newPod("a"), newPod("b")},
		"by ordinal":                {newPod("db-2", inSet, createdAt(1)), newPod("db-10", inSet, createdAt(2))},
	} {
		t.Run(name, func(t *testing.T) {
			got := slices.Clone(want)
			slices.Reverse(got)
			slices.SortFunc(got, comparePods)
			if !slices.Equal(got, want) {
				t.Errorf("got %s, want %s", namesOf(got), namesOf(want))
			}
		})
	}
}

func TestIsReplicaSetOf(t *testing.T) {
	long := strings.Repeat("w", maxNameLength)
	for name, c := range map[string]struct {
		deployment, replicaSet string
		want                   bool
	}{
		"its own":            {"web", "web-1a", true},
		"another hash":       {"web", "web-2b", false},
		"a longer name's":    {"web", "web-canary-1a", false},
		"a shorter name's":   {"web-canary", "web-1a", false},
		"its own, truncated": {long, long[3:] + "-1a", true},
	} {
		t.Run(name, func(t *testing.T) {
			if got := isReplicaSetOf(c.deployment, c.replicaSet, "1a"); got != c.want {
				t.Errorf("got %t", got)
			}
		})
	}
}
