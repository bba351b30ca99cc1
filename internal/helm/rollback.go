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

// Rollback is a way from a release's last revision to the content of another.
type Rollback struct {
	Last, Target *Release
	// Needed is false if a named revision's content is deployed already.
	Needed bool
}

// PlanRollback finds a revision, where 0 means the previous one, and changes nothing.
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
	sought := fmt.Sprint(revision)
	if revision == 0 {
		number = last.Version - 1
		sought = fmt.Sprint("just before ", last.Version)
	}
	known := make([]string, len(revisions))
	for i, target := range revisions {
		if target.Version == number {
			there := revision != 0 && last.Info.Status == common.StatusDeployed && sameContent(last, target)
			return Rollback{Last: last, Target: target, Needed: !there}, nil
		}
		known[i] = fmt.Sprintf("%d (%s)", target.Version, target.Info.Status)
	}
	return Rollback{}, fmt.Errorf("release %q has no revision %s: set revision to one of %s", name, sought, strings.Join(known, ", "))
}

func sameContent(a, b *Release) bool {
	return a.Manifest == b.Manifest && hookManifests(a) == hookManifests(b) &&
		sameValues(a.Config, b.Config) && nested.SameJSON(storedContent(a.Chart, true), storedContent(b.Chart, true))
}

// Preview returns the revision that RollBack would make.
func (r Rollback) Preview() *Release {
	preview := *r.Target
	preview.Version = r.Last.Version + 1
	preview.Info = &releasev1.Info{Status: common.StatusDeployed, LastDeployed: time.Now(), Notes: r.Target.Info.Notes}
	return &preview
}

// RollBack carries out a plan, and returns the new revision.
func (s *Session) RollBack(ctx context.Context, plan Rollback, how Options) (*Release, error) {
	s.kube.method = how.methodFor(ctx, plan.Last)
	rollback := action.NewRollback(s.config)
	rollback.Version = plan.Target.Version
	rollback.MaxHistory = how.MaxHistory
	rollback.WaitStrategy = how.waitStrategy()
	rollback.WaitForJobs = how.WaitForJobs
	rollback.Timeout = how.Timeout
	rollback.CleanupOnFail = how.CleanupOnFail
	rollback.DisableHooks = how.DisableHooks
	rollback.ForceReplace = how.Force
	rollback.ServerSideApply = strconv.FormatBool(s.kube.serverSide)
	rollback.ForceConflicts = s.kube.forceConflicts
	if err := rollback.Run(plan.Last.Name); err != nil {
		return nil, errors.Join(err, s.endFailedRollback(plan, err))
	}
	made, err := s.config.Releases.Get(plan.Last.Name, plan.Last.Version+1)
	if err != nil {
		return nil, err
	}
	return asRelease(made)
}

// endFailedRollback marks the revision that the SDK leaves pending when a hook fails, which would block every later upgrade.
func (s *Session) endFailedRollback(plan Rollback, cause error) error {
	if !s.Wrote() || errors.Is(cause, driver.ErrReleaseExists) { // A pending revision is then somebody else's.
		return nil
	}
	last, err := s.Last(plan.Last.Name)
	if err != nil || last == nil || last.Version != plan.Last.Version+1 || last.Info.Status != common.StatusPendingRollback {
		return err
	}
	last.SetStatus(common.StatusFailed, fmt.Sprintf("Rollback to %d failed: %s", plan.Target.Version, cause))
	return s.config.Releases.Update(last)
}
