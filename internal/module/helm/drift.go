package helm

import (
	"context"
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
	drifts, err := session.Drift(ctx, done.release, o.Drift == "correct" && !t.CheckMode)
	if err != nil {
		return err
	}
	var titles []string
	for _, drift := range drifts {
		live := apply.Content(drift.Live)
		restored := apply.Content(drift.Restored)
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
		done.driftDiff += unifiedDiff(title, live, restored)
	}
	switch {
	case len(drifts) == 0:
	case o.Drift == "report":
		// A warning is needed, because Ansible prints no diff for a task that changed nothing.
		notice.Warn(ctx, "The release %s has drifted in: %s.", o.Name, strings.Join(titles, ", "))
	case t.CheckMode:
		done.changed = true
	default:
		err = session.Correct(drifts, settings)
		done.changed = true
	}
	return err
}
