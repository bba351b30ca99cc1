package helm

import (
	"context"
	"fmt"
	"strconv"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/release/common"

	"kubeplay/internal/base/notice"
)

// Deploy carries out a plan to install or upgrade, and returns the new revision.
func (s *Session) Deploy(ctx context.Context, plan Plan, wanted Desired) (*Release, error) {
	if plan.Action == Install {
		return s.install(ctx, plan, wanted)
	}
	deployed, err := s.upgrade(ctx, plan, wanted)
	if err != nil {
		return nil, fmt.Errorf("UPGRADE FAILED: %w", err)
	}
	return deployed, nil
}

func (s *Session) install(ctx context.Context, plan Plan, w Desired) (*Release, error) {
	// They come first, since templates may ask for their APIs.
	if !w.SkipCRDs {
		if err := s.installCRDs(plan.chart); err != nil {
			return nil, err
		}
	}
	next, err := s.nextRevision(ctx, plan, w)
	if err != nil {
		return nil, err
	}
	s.kube.method = w.methodFor(ctx, nil)
	install := action.NewInstall(s.config)
	install.ReleaseName = w.Name
	install.Namespace = s.namespace
	install.Labels = next.Labels
	install.Replace = plan.Last != nil
	install.WaitStrategy = w.waitStrategy()
	install.WaitForJobs = w.WaitForJobs
	install.Timeout = w.Timeout
	install.RollbackOnFailure = w.Atomic
	install.DisableHooks = w.DisableHooks
	install.ServerSideApply = s.kube.serverSide
	install.ForceConflicts = s.kube.forceConflicts
	install.ForceReplace = w.Force
	install.TakeOwnership = w.TakeOwnership
	// An undo that can send no request would only leave the release half removed.
	s.kube.interrupted = func() { install.RollbackOnFailure = false }
	deployed, err := install.Run(s.placeholderChart(next, func() error {
		if !w.CreateNamespace {
			return nil
		}
		return s.createNamespace(ctx)
	}), nil)
	if err != nil {
		return nil, err
	}
	return asRelease(deployed)
}

func (s *Session) upgrade(ctx context.Context, plan Plan, w Desired) (*Release, error) {
	if isPending(plan.Last) {
		notice.Warn(ctx, "Revision %d of %s was left %s, and is now marked as failed.", plan.Last.Version, w.Name, plan.Last.Info.Status)
		plan.Last.SetStatus(common.StatusFailed, "Interrupted, and recovered by a later run")
		if err := s.config.Releases.Update(plan.Last); err != nil {
			return nil, err
		}
	}
	next, err := s.nextRevision(ctx, plan, w)
	if err != nil {
		return nil, err
	}
	s.kube.method = w.methodFor(ctx, plan.Last)
	upgrade := action.NewUpgrade(s.config)
	upgrade.Namespace = s.namespace
	upgrade.Labels = next.Labels
	upgrade.MaxHistory = w.MaxHistory
	upgrade.ResetValues = true
	upgrade.WaitStrategy = w.waitStrategy()
	upgrade.WaitForJobs = w.WaitForJobs
	upgrade.Timeout = w.Timeout
	upgrade.RollbackOnFailure = w.Atomic
	upgrade.CleanupOnFail = w.CleanupOnFail
	upgrade.DisableHooks = w.DisableHooks
	upgrade.ServerSideApply = strconv.FormatBool(s.kube.serverSide)
	upgrade.ForceConflicts = s.kube.forceConflicts
	upgrade.ForceReplace = w.Force
	upgrade.TakeOwnership = w.TakeOwnership
	s.kube.interrupted = func() { upgrade.RollbackOnFailure = false }
	deployed, err := upgrade.Run(w.Name, s.placeholderChart(next, func() error { return nil }), nil)
	if err != nil {
		return nil, err
	}
	return asRelease(deployed)
}

// Installed reports whether the revision, which may be nil, is anything more than history.
func Installed(last *Release) bool {
	return last != nil && last.Info.Status != common.StatusUninstalled
}
