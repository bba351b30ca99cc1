package k8s

import (
	"testing"

	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

func TestInfoAllowsEmpty(t *testing.T) {
	wait := options.WaitingFor{Waiting: options.Waiting{Wait: true}}
	for name, c := range map[string]struct {
		options k8sInfoOptions
		request task.Request
		want    bool
	}{
		"no wait":              {want: true},
		"a wait":               {options: k8sInfoOptions{WaitingFor: wait}},
		"a registered wait":    {options: k8sInfoOptions{WaitingFor: wait}, request: task.Request{Registered: true}, want: true},
		"a wait in check mode": {options: k8sInfoOptions{WaitingFor: wait}, request: task.Request{CheckMode: true}, want: true},
		"a count of zero":      {options: k8sInfoOptions{WaitingFor: wait, WaitCount: new(int64(0))}, want: true},
		"a registered wait_for": {
			options: k8sInfoOptions{WaitingFor: options.WaitingFor{WaitFor: []string{"create"}}},
			request: task.Request{Registered: true},
		},
	} {
		if got := c.options.allowsEmpty(&task.Task{Request: c.request}); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
