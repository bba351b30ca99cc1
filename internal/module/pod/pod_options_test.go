package pod

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/ansible"
	"kubeplay/internal/pod"
	"kubeplay/internal/task"
)

func TestPodOptionsCheck(t *testing.T) {
	for name, c := range map[string]struct {
		options podOptions
		args    map[string]any
		valid   bool
	}{
		"a pod":                  {options: podOptions{Pod: "web"}, valid: true},
		"a workload":             {options: podOptions{Workload: "deployment/web"}, valid: true},
		"a selector":             {options: podOptions{LabelSelectors: []string{"a=b"}}, valid: true},
		"nothing":                {},
		"an empty workload":      {args: map[string]any{"workload": ""}},
		"an empty selector list": {options: podOptions{LabelSelectors: []string{}}},
	} {
		if err := c.options.check(&task.Task{Request: task.Request{Args: c.args}}); (err == nil) != c.valid {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOnEachPod(t *testing.T) {
	work := func(found *corev1.Pod, limit int) (ansible.Result, error) {
		switch found.Name {
		case "failing":
			return ansible.Result{}, errors.New("broken")
		case "gone":
			return nil, errLeftOut
		}
		return ansible.Result{"changed": true, "limit": limit}, nil
	}
	succeeded := func(name string) ansible.Result {
		return ansible.Result{"pod": name, "changed": true, "failed": false, "limit": pod.MaxOutput / 2}
	}
	for name, c := range map[string]struct {
		pods      []string
		want      []ansible.Result
		wantError string
	}{
		"sorted by name":   {pods: []string{"b", "a"}, want: []ansible.Result{succeeded("a"), succeeded("b")}},
		"one is left out":  {pods: []string{"a", "gone"}, want: []ansible.Result{succeeded("a")}},
		"all are left out": {pods: []string{"gone"}, want: []ansible.Result{}, wantError: "every pod was left out"},
		"one fails": {
			pods:      []string{"failing", "z"},
			want:      []ansible.Result{{"pod": "failing", "failed": true, "msg": "broken"}, succeeded("z")},
			wantError: "1 of 2 pods failed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var pods []*corev1.Pod
			for _, name := range c.pods {
				pods = append(pods, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}})
			}
			result, err := onEachPod(&task.Task{}, pods, work)
			checkError(t, err, c.wantError)
			if diff := cmp.Diff(c.want, result["pods"]); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// checkError fails the test unless err contains want. An empty want means no error.
func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if (err != nil) != (want != "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}
