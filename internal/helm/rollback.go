package helm

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"

	"kubeplay/internal/base/nested"
)

// Rollback is a planned rollback from a release's last revision to the content of Target.
type Rollback struct {
	Last, Target *Release
	// Needed is false if a named revision's content is deployed already.
	Needed bool
}

// PlanRollback finds the revision to roll back to, where 0 means the previous one. It changes nothing.
// Needed is false if revision is not 0, and the last revision is deployed with the same content.
func (s *Session) PlanRollback(name string, revision int) (Rollback, error) {
	revisions, err := s.history(name)
	if err != nil {
		return Rollback{}, err
	}
	if len(revisions) == 0 {
		return Rollback{}, fmt.Errorf("release: not found: there is no %q in namespace %q", name, s.namespace)
	}
	last := revisions[len(revisions)-1]
	number := revision
	description := fmt.Sprint(revision)
	if revision == 0 {
		number = last.Version - 1
		description = fmt.Sprint("just before ", last.Version)
	}
	known := make([]string, len(revisions))
	for i, target := range revisions {
		if target.Version == number {
			alreadyDeployed := revision != 0 && last.Info.Status == common.StatusDeployed && sameContent(last, target)
			return Rollback{Last: last, Target: target, Needed: !alreadyDeployed}, nil
		}
		known[i] = fmt.Sprintf("%d (%s)", target.Version, target.Info.Status)
	}
	return Rollback{}, fmt.Errorf("release %q has no revision %s: set revision to one of %s", name, description, strings.Join(known, ", "))
}

// sameContent reports whether two revisions have the same output, values and chart.
func sameContent(a, b *Release) bool {
	return a.Manifest == b.Manifest && hookManifests(a) == hookManifests(b) &&
		sameValues(a.Config, b.Config) && nested.SameJSON(storedContent(a.Chart, true), storedContent(b.Chart, true))
}

// nextRevision returns the revision that RollBack would make.
func (r Rollback) nextRevision() *Release {
	next := *r.Target
	next.Version = r.Last.Version + 1
	next.Info = &releasev1.Info{LastDeployed: time.Now(), Notes: r.Target.Info.Notes}
	next.SetStatus(common.StatusDeployed, fmt.Sprint("Rollback to ", r.Target.Version))
	return &next
}

// RollBack rolls the release back to the plan's target, and returns the new revision.
// If that fails and leaves the new revision pending, it marks the revision as failed.
func (s *Session) RollBack(ctx context.Context, plan Rollback, options Options) (*Release, error) {
	s.kube.applyMethod = options.methodFor(ctx, plan.Last)
	rollback := action.NewRollback(s.config)
	rollback.Version = plan.Target.Version
	rollback.MaxHistory = options.MaxHistory
	rollback.WaitStrategy = options.waitStrategy()
	rollback.WaitForJobs = options.WaitForJobs
	rollback.Timeout = options.Timeout
	rollback.CleanupOnFail = options.CleanupOnFail
	rollback.DisableHooks = options.DisableHooks
	rollback.ForceReplace = options.Force
	rollback.ServerSideApply = strconv.FormatBool(s.kube.serverSide)
	rollback.ForceConflicts = s.kube.forceConflicts
	if err := rollback.Run(plan.Last.Name); err != nil {
		return nil, errors.Join(err, s.markRollbackFailed(plan, err))
	}
	made, err := s.config.Releases.Get(plan.Last.Name, plan.Last.Version+1)
	if err != nil {
		return nil, err
	}
	return asRelease(made)
}

// markRollbackFailed marks the rollback's revision as failed if it is still pending. The SDK leaves it pending when
// a hook fails, which would block every later upgrade.
func (s *Session) markRollbackFailed(plan Rollback, cause error) error {
	if !s.Wrote() || errors.Is(cause, driver.ErrReleaseExists) { // Any pending revision then belongs to another operation.
		return nil
	}
	last, err := s.Last(plan.Last.Name)
	if err != nil || last == nil || last.Version != plan.Last.Version+1 || last.Info.Status != common.StatusPendingRollback {
		return err
	}
	last.SetStatus(common.StatusFailed, fmt.Sprintf("Rollback to %d failed: %s", plan.Target.Version, cause))
	return s.config.Releases.Update(last)
}
