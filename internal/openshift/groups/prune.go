package groups

import (
	"context"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
)

// Orphans plans to delete the Groups that were synced from the LDAP server, and that the server no longer has. It deletes nothing.
func (j *Job) Orphans(ctx context.Context) (apply.ChangeSet, error) {
	var plan apply.ChangeSet
	err := j.withDirectory(ctx, func(d *directory) error {
		chosen, unknown, err := j.syncedGroups()
		if err != nil {
			return err
		}
		// An earlier run may have pruned them.
		if len(unknown) > 0 {
			notice.Warn(ctx, "%v", groupsNotFoundError(unknown))
		}
		for _, group := range chosen {
			exists, err := d.exists(uidOf(group))
			if err != nil {
				return err
			}
			if !exists {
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
