package helm

import (
	"context"
	"slices"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm"
	"kubeplay/internal/task"
)

// handleDrift compares the release with its live objects, and records the differences in done.
// With drift: report it warns of them, and with drift: correct it restores the objects.
func (o *helmOptions) handleDrift(ctx context.Context, t *task.Task, session *helm.Session, settings helm.Options, done *outcome) error {
	drifts, err := o.findDrift(ctx, t, session, *done)
	if err != nil {
		return err
	}
	var titles []string
	for _, drift := range drifts {
		live := helm.Content(drift.Live)
		restored := helm.Content(drift.Restored)
		diff := ansible.ObjectDiff("", live, restored)
		done.drift = append(done.drift, map[string]any{
			"apiVersion": drift.Restored.GetAPIVersion(),
			"kind":       drift.Restored.GetKind(),
			"namespace":  drift.Restored.GetNamespace(),
			"name":       drift.Restored.GetName(),
			"missing":    drift.Live == nil,
			"before":     diff.Before,
			"after":      diff.After,
		})
		title := apply.Title(drift.Restored)
		titles = append(titles, title)
		if o.Drift == "report" {
			t.ListChange(task.Drift, drift.Restored, live, restored)
			done.driftDiff += titledDiff(t, title, live, restored)
		}
	}
	switch {
	case len(drifts) == 0:
	case o.Drift == "report":
		// A warning is needed, because Ansible prints no diff for a task that changed nothing.
		notice.Warn(ctx, "The release %s has drifted in: %s.", o.Name, strings.Join(titles, ", "))
	case t.CheckMode:
		err = session.PreviewCorrection(ctx, drifts)
		done.changed = true
	default:
		err = session.Correct(drifts, settings)
		done.changed = true
	}
	return err
}

// listDriftForPlan adds the release's drift to the result's `changes`. The task did not ask for the comparison, so its failure
// does not fail the task, and a controller's ordinary work is left out.
func (o *helmOptions) listDriftForPlan(ctx context.Context, t *task.Task, session *helm.Session, done outcome) {
	drifts, err := o.findDrift(ctx, t, session, done)
	for _, drift := range slices.DeleteFunc(drifts, helm.Drift.IsExpected) {
		t.ListChange(task.Drift, drift.Restored, helm.Content(drift.Live), helm.Content(drift.Restored))
	}
	if err != nil {
		notice.Warn(ctx, "The release %s could not be fully checked for drift: %s", o.Name, err)
		notice.Unknown(ctx, "The release %s/%s may have drifted in objects that could not be compared.", o.Namespace, o.Name)
	}
}

// findDrift returns the objects that differ from the release after any upgrade. With an error, it returns those that it found.
func (o *helmOptions) findDrift(ctx context.Context, t *task.Task, session *helm.Session, done outcome) ([]helm.Drift, error) {
	if t.CheckMode && done.action == helm.Upgrade {
		return session.RemainingDrift()
	}
	drifts, unchecked, err := session.Drift(ctx, done.release, o.Drift == "correct" && !t.CheckMode)
	for _, reason := range unchecked {
		notice.Warn(ctx, "Not checked for drift: %s.", reason)
		if t.CheckMode {
			notice.Unknown(ctx, "The release %s/%s may have drifted: %s.", o.Namespace, o.Name, reason)
		}
	}
	return drifts, err
}
