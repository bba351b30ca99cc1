package helm

import (
	"context"
	"fmt"
	"strconv"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/release/common"

	"kubeplay/internal/base/notice"
)

// Deploy carries out a plan, and returns the revision that is deployed afterwards. With UpdateCRDs, that can change CRDs
// even if the release is kept.
func (s *Session) Deploy(ctx context.Context, plan Plan, desired Desired) (*Release, error) {
	deployed, err := s.deploy(ctx, plan, desired)
	s.warnOfStaleCRDs(ctx, plan, desired, deployed)
	return deployed, s.withWrittenCRDs(err)
}

func (s *Session) deploy(ctx context.Context, plan Plan, desired Desired) (*Release, error) {
	// CRDs are written before the chart is rendered, since templates may check for their APIs.
	var err error
	switch {
	case desired.CRDs == UpdateCRDs:
		err = s.updateCRDs(ctx, plan, desired)
	case desired.CRDs == InstallCRDs && plan.Action == Install:
		err = s.installCRDs(plan.chart)
	}
	switch {
	case err != nil:
		return nil, err
	case plan.Action == Keep:
		return plan.Last, nil
	case plan.Action == Install:
		return s.install(ctx, plan, desired)
	}
	deployed, err := s.upgrade(ctx, plan, desired)
	if err != nil {
		return nil, fmt.Errorf("UPGRADE FAILED: %w", err)
	}
	return deployed, nil
}

// install renders the chart, and has Helm's SDK install the rendered manifests.
// It also sets the session's apply method, and creates the namespace if CreateNamespace is set.
func (s *Session) install(ctx context.Context, plan Plan, desired Desired) (*Release, error) {
	next, err := s.nextRevision(ctx, plan, desired)
	if err != nil {
		return nil, err
	}
	s.kube.applyMethod = desired.methodFor(ctx, nil)
	install := action.NewInstall(s.config)
	install.ReleaseName = desired.Name
	install.Namespace = s.namespace
	install.Labels = next.Labels
	install.Replace = plan.Last != nil
	install.WaitStrategy = desired.waitStrategy()
	install.WaitForJobs = desired.WaitForJobs
	install.Timeout = desired.Timeout
	install.RollbackOnFailure = desired.Atomic
	install.DisableHooks = desired.DisableHooks
	install.ServerSideApply = s.kube.serverSide
	install.ForceConflicts = s.kube.forceConflicts
	install.ForceReplace = desired.Force
	install.TakeOwnership = desired.TakeOwnership
	// A cancelled task can send no requests, so an atomic uninstall would only leave the release half removed.
	s.kube.interrupted = func() { install.RollbackOnFailure = false }
	createNamespace := func() error {
		if !desired.CreateNamespace {
			return nil
		}
		return s.createNamespace(ctx)
	}
	deployed, err := install.Run(s.placeholderChart(next, createNamespace), nil)
	if err != nil {
		return nil, err
	}
	return asRelease(deployed)
}

// upgrade renders the chart, and has the SDK upgrade to the result. If the last revision is pending, Plan has found it
// abandoned, and it is marked as failed first.
func (s *Session) upgrade(ctx context.Context, plan Plan, desired Desired) (*Release, error) {
	if isPending(plan.Last) {
		notice.Warn(ctx, "Revision %d of %s was left %s, and is now marked as failed.",
			plan.Last.Version, desired.Name, plan.Last.Info.Status)
		plan.Last.SetStatus(common.StatusFailed, "Interrupted, and recovered by a later run")
		if err := s.config.Releases.Update(plan.Last); err != nil {
			return nil, err
		}
	}
	next, err := s.nextRevision(ctx, plan, desired)
	if err != nil {
		return nil, err
	}
	if err := s.checkNoCRDMoved(ctx, plan, next); err != nil {
		return nil, err
	}
	s.kube.applyMethod = desired.methodFor(ctx, plan.Last)
	upgrade := action.NewUpgrade(s.config)
	upgrade.Namespace = s.namespace
	upgrade.Labels = next.Labels
	upgrade.MaxHistory = desired.MaxHistory
	upgrade.ResetValues = true // Any reused values are in next already.
	upgrade.WaitStrategy = desired.waitStrategy()
	upgrade.WaitForJobs = desired.WaitForJobs
	upgrade.Timeout = desired.Timeout
	upgrade.RollbackOnFailure = desired.Atomic
	upgrade.CleanupOnFail = desired.CleanupOnFail
	upgrade.DisableHooks = desired.DisableHooks
	upgrade.ServerSideApply = strconv.FormatBool(s.kube.serverSide)
	upgrade.ForceConflicts = s.kube.forceConflicts
	upgrade.ForceReplace = desired.Force
	upgrade.TakeOwnership = desired.TakeOwnership
	s.kube.interrupted = func() { upgrade.RollbackOnFailure = false }
	deployed, err := upgrade.Run(desired.Name, s.placeholderChart(next, func() error { return nil }), nil)
	if err != nil {
		return nil, err
	}
	return asRelease(deployed)
}

// Installed reports whether a release with this last revision exists and has not been uninstalled. last may be nil.
func Installed(last *Release) bool {
	return last != nil && last.Info.Status != common.StatusUninstalled
}
