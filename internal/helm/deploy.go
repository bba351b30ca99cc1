package helm

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"helm.sh/helm/v4/pkg/action"
	chartcommon "helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"kubeplay/internal/notice"
)

// Deploy carries out a plan to install or upgrade, and returns the new revision.
func (s *Session) Deploy(ctx context.Context, plan Plan, wanted Wanted) (*Release, error) {
	if plan.abandoned {
		notice.Warn(ctx, "Revision %d of %s was left %s, and is now marked as failed.", plan.Last.Version, wanted.Name, plan.Last.Info.Status)
		plan.Last.SetStatus(common.StatusFailed, "Interrupted, and recovered by a later run")
		if err := s.Config.Releases.Update(plan.Last); err != nil {
			return nil, err
		}
	}
	chart, err := wanted.LoadChart()
	if err != nil {
		return nil, err
	}
	// Given the task's context, the SDK would return at Ctrl-C and go on in the background. See Session.Config.
	uncancelled, values := context.WithoutCancel(ctx), copyValues(wanted.Values)
	if plan.Action == Install {
		deployed, err := s.installer(plan, wanted).RunWithContext(uncancelled, chart, values)
		if err != nil {
			return nil, err
		}
		return asRelease(deployed)
	}
	deployed, err := s.upgrader(wanted).RunWithContext(uncancelled, wanted.Name, chart, values)
	if err != nil {
		return nil, fmt.Errorf("UPGRADE FAILED: %w", err)
	}
	return asRelease(deployed)
}

func (s *Session) installer(plan Plan, w Wanted) *action.Install {
	install := action.NewInstall(s.Config)
	install.ReleaseName, install.Namespace, install.CreateNamespace = w.Name, s.namespace, w.CreateNamespace
	install.Replace = plan.Last != nil
	install.WaitStrategy, install.WaitForJobs, install.Timeout = s.WaitStrategy(w.Wait), w.WaitForJobs, w.Timeout
	install.RollbackOnFailure, install.DisableHooks, install.SkipCRDs = w.Atomic, w.DisableHooks, w.SkipCRDs
	install.ServerSideApply = w.serverSide() != "false"
	install.ForceReplace, install.ForceConflicts, install.TakeOwnership = w.Force, w.ForceConflicts, w.TakeOwnership
	install.SkipSchemaValidation = w.SkipSchemaValidation
	install.PostRenderer, install.PostRenderStrategy = w.PostRenderer, action.PostRenderStrategyNoHooks
	// An undo that can send no request would only leave the release half removed.
	s.waits.interrupted = func() { install.RollbackOnFailure = false }
	return install
}

func (s *Session) upgrader(w Wanted) *action.Upgrade {
	upgrade := action.NewUpgrade(s.Config)
	upgrade.Namespace, upgrade.MaxHistory = s.namespace, w.MaxHistory
	upgrade.ResetValues, upgrade.ReuseValues, upgrade.ResetThenReuseValues = w.ResetValues, w.ReuseValues, w.ResetThenReuseValues
	upgrade.WaitStrategy, upgrade.WaitForJobs, upgrade.Timeout = s.WaitStrategy(w.Wait), w.WaitForJobs, w.Timeout
	upgrade.RollbackOnFailure, upgrade.CleanupOnFail, upgrade.DisableHooks = w.Atomic, w.CleanupOnFail, w.DisableHooks
	upgrade.ServerSideApply = w.serverSide()
	upgrade.ForceReplace, upgrade.ForceConflicts, upgrade.TakeOwnership = w.Force, w.ForceConflicts, w.TakeOwnership
	upgrade.SkipSchemaValidation = w.SkipSchemaValidation
	upgrade.PostRenderer, upgrade.PostRenderStrategy = w.PostRenderer, action.PostRenderStrategyNoHooks
	s.waits.interrupted = func() { upgrade.RollbackOnFailure = false }
	return upgrade
}

func (w Wanted) serverSide() string {
	if w.Force { // A replace cannot be applied on the server.
		return "false"
	}
	return cmp.Or(w.ServerSide, "auto")
}

// Preview returns the revision that Deploy would make, and changes nothing.
// It asks the server for no dry run, which would fail for a chart that brings its own CRDs or namespace.
func (s *Session) Preview(ctx context.Context, plan Plan, wanted Wanted) (*Release, error) {
	options := chartcommon.ReleaseOptions{Name: wanted.Name, Namespace: s.namespace, Revision: 1, IsInstall: true}
	var reused *Release
	if plan.Action == Upgrade {
		reused = plan.Last
		options.Revision, options.IsInstall, options.IsUpgrade = plan.Last.Version+1, false, true
	}
	chart, values, err := wanted.prepare(reused)
	if err != nil {
		return nil, err
	}
	preview := &Release{Name: wanted.Name, Namespace: s.namespace, Version: options.Revision, Chart: chart, Config: values}
	preview.Info = &releasev1.Info{Status: common.StatusDeployed, LastDeployed: time.Now()}
	preview.Manifest, _, err = s.render(ctx, chart, values, wanted, options, nil)
	return preview, err
}

// Removal says how to uninstall a release.
type Removal struct {
	Timeout                         time.Duration
	KeepHistory, Wait, DisableHooks bool
}

// Installed reports whether the revision, which may be nil, is anything more than history.
func Installed(last *Release) bool {
	return last != nil && last.Info.Status != common.StatusUninstalled
}

// Uninstall removes a release, and returns Helm's note of the objects that it kept.
func (s *Session) Uninstall(name string, how Removal) (kept string, err error) {
	uninstall := action.NewUninstall(s.Config)
	uninstall.KeepHistory, uninstall.DisableHooks, uninstall.DeletionPropagation = how.KeepHistory, how.DisableHooks, "background"
	uninstall.WaitStrategy, uninstall.Timeout = s.WaitStrategy(how.Wait), how.Timeout
	response, err := uninstall.Run(name)
	if response != nil {
		kept = response.Info
	}
	return kept, err
}
