package helm

import (
	"context"
	"time"

	"helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"kubeplay/internal/base/notice"
)

// Options say how an install, an upgrade, a rollback or an uninstall writes and waits. Their defaults are Helm 3's.
type Options struct {
	Timeout           time.Duration
	Wait, WaitForJobs bool
	// Watcher selects Helm 4's wait, which watches objects instead of polling them.
	Watcher bool

	CleanupOnFail, DisableHooks bool
	// Force replaces objects instead of patching them.
	Force bool
	// ForceConflicts takes over the fields of other managers in a server-side apply.
	ForceConflicts bool
	// ServerSide is "true", "false", "auto" or empty. With the last two, a release that exists keeps its method.
	ServerSide string
	// MaxHistory is how many revisions are kept, where 0 means all.
	MaxHistory int
}

// applyMethod says how objects are written: by client-side apply, by server-side apply, or by a replace.
type applyMethod struct{ serverSide, forceConflicts, replace bool }

// methodFor chooses the apply method for the revision after last, which is nil for a new release.
func (o Options) methodFor(ctx context.Context, last *Release) applyMethod {
	var serverSide bool
	switch {
	case o.Force || o.ServerSide == "false": // A replace cannot be combined with server-side apply.
		serverSide = false
	case o.ServerSide == "true":
		serverSide = true
	case last == nil:
		serverSide = o.ServerSide == "auto" || o.ForceConflicts
	default:
		serverSide = isServerSide(last)
	}
	if o.ForceConflicts && !serverSide {
		notice.Warn(ctx, "force_conflicts has no effect: the release uses client-side apply, which has no conflicts.")
	}
	return applyMethod{serverSide: serverSide, forceConflicts: serverSide && o.ForceConflicts, replace: o.Force}
}

func isServerSide(r *Release) bool {
	return r.ApplyMethod == string(releasev1.ApplyMethodServerSideApply)
}

// waitStrategy returns the SDK's name for the wait that the options ask for. Hooks are always waited for.
func (o Options) waitStrategy() kube.WaitStrategy {
	switch {
	case !o.Wait:
		return kube.HookOnlyStrategy
	case o.Watcher:
		return kube.StatusWatcherStrategy
	}
	return kube.LegacyStrategy
}

// methodFor is Options.methodFor, but also forces conflicts if drift is to be overwritten.
func (d Desired) methodFor(ctx context.Context, last *Release) applyMethod {
	chosen := d.Options.methodFor(ctx, last)
	chosen.forceConflicts = chosen.forceConflicts || chosen.serverSide && d.OverwriteDrift
	return chosen
}
