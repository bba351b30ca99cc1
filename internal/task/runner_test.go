package task

import (
	"context"
	"strings"
	"testing"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/parallel"
)

func TestRunPanicFailsOnlyItsOwnTask(t *testing.T) {
	panics := NewModule("panics", ansible.Rules{}, func(context.Context, *Task, *struct{}) (ansible.Result, error) {
		parallel.Each(2, 2, func(int) { panic("in a goroutine") })
		return nil, nil
	})
	panics.Spec = func() (ansible.Spec, error) { return nil, nil }
	other := panics
	other.Name = "other"
	other.Spec = func() (ansible.Spec, error) { return ansible.Spec{"kind": {Type: "str", Required: true}}, nil }
	runner := NewRunner([]Module{panics, other}, nil)
	for name, want := range map[string]string{"panics": "runner_test.go:", "other": "missing required arguments: kind"} {
		got := string(runner.Run(t.Context(), Request{Module: name}))
		if !strings.Contains(got, want) || !strings.Contains(got, `"failed":true`) {
			t.Errorf("want %q, got %s", want, got)
		}
	}
}
