package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/predict"
	"kubeplay/internal/predict/journal"
)

// maxWarnings is the number of warnings that a result lists. Any further ones are only counted.
const maxWarnings = 100

// Runner runs tasks. It caches connections, discovery and credentials between them, and is safe for concurrent use.
type Runner struct {
	modules map[string]Module
	calls   map[string]Call
	pool    *cluster.Pool
}

// NewRunner returns a Runner for the given modules and calls, with nothing cached yet.
func NewRunner(modules []Module, calls []Call) *Runner {
	r := &Runner{modules: map[string]Module{}, calls: map[string]Call{}, pool: cluster.NewPool()}
	for _, module := range modules {
		r.modules[module.Name] = module
	}
	for _, call := range calls {
		r.calls[call.Name] = call
	}
	return r
}

// Run runs one task and returns its result as JSON, with secrets masked. A failure is a result too.
func (r *Runner) Run(ctx context.Context, request Request) json.RawMessage {
	return r.Encode(ctx, request).JSON()
}

// Encode runs the task as Run does, but returns the masked JSON of its result in chunks.
// A caller that writes a large result out then needs no second copy of it.
func (r *Runner) Encode(ctx context.Context, request Request) ansible.Encoded {
	t := &Task{Request: request, pool: r.pool}
	if request.Predictions != nil {
		t.journal = journal.Open(*request.Predictions)
	}
	log := &notice.Log{OnProgress: t.maskLines(t.OnProgress), OnPrompt: t.showPrompt, OnTrace: t.maskLines(t.OnTrace)}
	returned, err := r.dispatch(notice.With(ctx, log), t)

	if unknown, found := errors.AsType[*predict.UnknownError](err); found {
		notice.Unknown(notice.With(ctx, log), "%s", unknown.Reason)
		returned = ansible.Result{"skipped": true, "msg": t.Message(unknown.Reason)}
		err = nil
	}
	result := ansible.Result{"changed": false}
	maps.Copy(result, returned)
	if err != nil {
		t.MarkFailed(result, err)
	}
	t.markUnreachable(result)
	if t.TextDiff {
		t.renderDiff(result)
	}
	if t.changes != nil {
		result["changes"] = t.changes
	}
	if unknown := log.Unknown(); len(unknown) > 0 {
		result["unknown"] = t.formatWarnings(unknown)
	}
	if text := log.ContainerLog(); text != nil && result["log"] == nil {
		result["log"] = t.Message(*text)
	}
	if warnings := log.Warnings(); len(warnings) > 0 {
		result["warnings"] = t.formatWarnings(warnings)
	}
	t.addPredictions(result)
	encoded, err := result.Encode(&t.Mask)
	if err != nil {
		encoded, _ = ansible.Failure(fmt.Sprintf("The result cannot be written as JSON: %v", err)).Encode(&t.Mask)
	}
	return encoded
}

// dispatch runs the module or call that the task names. It turns a panic into an error, so that only this task fails.
func (r *Runner) dispatch(ctx context.Context, t *Task) (result ansible.Result, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("kubeplay met an internal error in %s, and the task may be partly done; please report it: %v\n%s",
				t.Module, value, debug.Stack())
		}
	}()
	if call, found := r.calls[t.Module]; found {
		return call.run(ctx, t)
	}
	if module, found := r.modules[t.Module]; found {
		spec, _ := module.Spec() // bindAndRun returns the error.
		module.Rules = t.PrepareInventory(spec, module.Rules)
		return module.bindAndRun(ctx, t)
	}
	names := slices.Sorted(maps.Keys(r.modules))
	return nil, fmt.Errorf("there is no module %q; the modules are %s", t.Module, strings.Join(names, ", "))
}

// formatWarnings masks the first maxWarnings warnings, and replaces the rest with their count. It reuses the slice.
func (t *Task) formatWarnings(warnings []string) []string {
	if excess := len(warnings) - maxWarnings; excess > 0 {
		warnings = append(warnings[:maxWarnings], fmt.Sprintf("%d more warnings are left out.", excess))
	}
	for i, warning := range warnings {
		warnings[i] = t.Message(warning)
	}
	return warnings
}
