package k8s

import (
	"context"
	"errors"
	"fmt"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/rollback"
	"kubeplay/internal/task/definitions"
)

// checkAtomic rejects each option with which a failed task could not be rolled back.
func (o *k8sOptions) checkAtomic() error {
	switch {
	case !o.Atomic:
		return nil
	case o.Recreate:
		return errors.New("atomic cannot be combined with recreate, since an object that was deleted cannot be brought back: " +
			"recreate that object in a task of its own")
	case o.ContinueOnError:
		return errors.New("atomic cannot be combined with continue_on_error, since it rolls back at the first error: leave one of them out")
	case o.State == apply.Absent:
		return errors.New("atomic cannot be combined with state: absent, since an object that was deleted cannot be brought back: " +
			"leave atomic out")
	case o.Subresource != "":
		return errors.New("atomic cannot be combined with subresource, since it restores only whole objects: leave one of them out")
	}
	return nil
}

// applyAtomically applies the entries, rolls them back if a write or a wait fails, and reports both.
func applyAtomically(
	ctx context.Context, applier *apply.Applier, entries []definitions.Entry, report definitions.Report,
) (ansible.Result, error) {
	batch := applier.RunBatch(ctx, definitions.ObjectsOf(entries))
	var undone *rollback.Outcome
	if len(batch.Changes().Failed()) > 0 || ctx.Err() != nil {
		undone = rollback.Run(ctx, applier, batch, nil)
	}
	result, err := report.Result(ctx, entries, batch.Changes())
	return withRollback(result, err, undone)
}

// withRollback adds what a rollback did to the result and the error of an atomic task. undone is nil if there was no rollback.
func withRollback(result ansible.Result, err error, undone *rollback.Outcome) (ansible.Result, error) {
	if undone == nil {
		return result.With("rolled_back", summarize(nil)), err
	}
	return result.With("rolled_back", summarize(undone.RolledBack())), fmt.Errorf("%w%s", err, undone.Report())
}
