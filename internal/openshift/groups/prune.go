package groups

import (
	"context"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
)

// Orphans plans the deletion of the groups that came from the server and that it no longer has.
func (j *Job) Orphans(ctx context.Context) (apply.ChangeSet, error) {
	var plan apply.ChangeSet
	err := j.read(ctx, func(d *directory) error {
		chosen, unknown, err := j.synced()
		if err != nil {
			return err
		}
		// An earlier run may have pruned them.
		if len(unknown) > 0 {
			notice.Warn(ctx, "%v", notFound(unknown))
		}
		for _, group := range chosen {
			if exists, err := d.exists(uidOf(group)); err != nil {
				return err
			} else if !exists {
				plan.PlanDelete(j.resource, group)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return plan, nil
}
