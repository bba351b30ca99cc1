package task

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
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

type testOptions struct {
	Name       string `option:"name"`
	Password   string `option:"password" secret:"true"`
	Kubeconfig string `option:"kubeconfig"`
	Reads      bool   `option:"reads"`
}

func (o *testOptions) OnlyReads() bool { return o.Reads }

type runFunc = func(context.Context, *Task, *testOptions) (ansible.Result, error)

// runTest runs a module named "test" that takes testOptions, and returns its decoded result.
func runTest(t *testing.T, request Request, run runFunc) map[string]any {
	t.Helper()
	rule := ansible.EmptyRule{Options: []string{"kubeconfig"}, Effect: "reads the default", Outcome: ansible.FailIfAmbiguous}
	module := NewModule("test", ansible.Rules{Empty: []ansible.EmptyRule{rule}}, run)
	module.Spec = func() (ansible.Spec, error) {
		return ansible.Spec{"name": {Type: "str"}, "password": {Type: "str"}, "kubeconfig": {Type: "str"}, "reads": {Type: "bool"}}, nil
	}
	echo := NewCall("echo", func(_ context.Context, _ *Task, args *struct{ Count int }) (ansible.Result, error) {
		return ansible.Result{"count": args.Count}, nil
	})
	var result map[string]any
	if err := json.Unmarshal(NewRunner([]Module{module}, []Call{echo}).Run(t.Context(), request), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

func returning(result ansible.Result, err error) runFunc {
	return func(context.Context, *Task, *testOptions) (ansible.Result, error) { return result, err }
}

func TestRunResult(t *testing.T) {
	notFound := apierrors.NewNotFound(schema.GroupResource{Resource: "pods"}, "web")
	for name, c := range map[string]struct {
		request Request
		run     runFunc
		want    map[string]any
	}{
		"no result means unchanged": {
			request: Request{Module: "test"},
			run:     returning(nil, nil),
			want:    map[string]any{"changed": false},
		},
		"a failure keeps the returned keys": {
			request: Request{Module: "test"},
			run:     returning(ansible.Result{"changed": true}, notice.WithHint(errors.New("broken"), "Fix it.")),
			want:    map[string]any{"changed": true, "failed": true, "msg": "broken", "hint": "Fix it."},
		},
		"an API error has a reason": {
			request: Request{Module: "test"},
			run:     returning(nil, notFound),
			want:    map[string]any{"changed": false, "failed": true, "msg": `pods "web" not found`, "reason": "Not Found"},
		},
		"a secret option is masked": {
			request: Request{Module: "test", Args: map[string]any{"password": "correct horse"}},
			run:     returning(nil, errors.New("correct horse is wrong")),
			want:    map[string]any{"changed": false, "failed": true, "msg": "******** is wrong"},
		},
		"an unknown module": {
			request: Request{Module: "other"},
			want:    map[string]any{"changed": false, "failed": true, "msg": `there is no module "other"; the modules are test`},
		},
		"a call decodes its arguments": {
			request: Request{Module: "echo", Args: map[string]any{"count": 2}},
			want:    map[string]any{"changed": false, "count": 2.0},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, runTest(t, c.request, c.run)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRunRejectsMalformedArguments(t *testing.T) {
	for want, request := range map[string]Request{
		"must be a mapping": {Module: "test", Args: []any{"a"}},
		"the wrong type":    {Module: "echo", Args: map[string]any{"count": "two"}},
	} {
		if msg, _ := runTest(t, request, nil)["msg"].(string); !strings.Contains(msg, want) {
			t.Errorf("got %q, want %q", msg, want)
		}
	}
}

func TestRunAmbiguityAppliesOnlyToWrites(t *testing.T) {
	report := func(_ context.Context, current *Task, _ *testOptions) (ansible.Result, error) {
		return ansible.Result{"ambiguous": current.ambiguity != ""}, nil
	}
	for _, reads := range []bool{false, true} {
		result := runTest(t, Request{Module: "test", Args: map[string]any{"kubeconfig": "", "reads": reads}}, report)
		if result["ambiguous"] != !reads || result["warnings"] == nil {
			t.Errorf("with reads: %v, got %v", reads, result)
		}
	}
}

func TestRunLimitsWarnings(t *testing.T) {
	result := runTest(t, Request{Module: "test"}, func(ctx context.Context, _ *Task, _ *testOptions) (ansible.Result, error) {
		for i := range maxWarnings + 5 {
			notice.Warn(ctx, "warning %d", i)
		}
		return nil, nil
	})
	warnings, _ := result["warnings"].([]any)
	if len(warnings) != maxWarnings+1 || warnings[maxWarnings] != "5 more warnings are left out." {
		t.Errorf("got %v", warnings)
	}
}

func TestRunMasksURLsInProgressButNotInPrompts(t *testing.T) {
	var progress, prompt string
	request := Request{
		Module:     "test",
		Args:       map[string]any{"password": "correct horse"},
		OnProgress: func(line string) { progress = line },
		OnPrompt:   func(line string) { prompt = line },
	}
	const line = "correct horse https://login.example/?code=abc123"
	runTest(t, request, func(ctx context.Context, _ *Task, _ *testOptions) (ansible.Result, error) {
		notice.Progress(ctx, "%s", line)
		notice.Prompt(ctx, line)
		return nil, nil
	})
	if !strings.HasPrefix(progress, "******** https://login.example/") || strings.Contains(progress, "abc123") {
		t.Errorf("progress: got %q", progress)
	}
	if prompt != "******** https://login.example/?code=abc123" {
		t.Errorf("prompt: got %q", prompt)
	}
}
