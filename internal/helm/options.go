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
	// Watcher waits as Helm 4 does.
	Watcher bool

	CleanupOnFail, DisableHooks bool
	Force, ForceConflicts       bool
	// ServerSide is true, false, auto or empty.
	ServerSide string
	MaxHistory int
}

// method is how objects are written.
type method struct{ serverSide, forceConflicts, replace bool }

// methodFor chooses the method that follows a revision, which is nil for a new release.
func (o Options) methodFor(ctx context.Context, last *Release) method {
	var serverSide bool
	switch {
	case o.Force || o.ServerSide == "false": // A replace cannot be applied on the server.
	case o.ServerSide == "true":
		serverSide = true
	case last == nil:
		serverSide = o.ServerSide == "auto" || o.ForceConflicts
	default:
		serverSide = isServerSide(last)
	}
	if o.ForceConflicts && !serverSide {
		notice.Warn(ctx, "force_conflicts has no effect: the release is applied on the client, which meets no conflicts.")
	}
	return method{serverSide: serverSide, forceConflicts: serverSide && o.ForceConflicts, replace: o.Force}
}

func isServerSide(r *Release) bool {
	return r.ApplyMethod == string(releasev1.ApplyMethodServerSideApply)
}

func (o Options) waitStrategy() kube.WaitStrategy {
	switch {
	case !o.Wait:
		return kube.HookOnlyStrategy
	case o.Watcher:
		return kube.StatusWatcherStrategy
	}
	return kube.LegacyStrategy
}

func (w Desired) methodFor(ctx context.Context, last *Release) method {
	chosen := w.Options.methodFor(ctx, last)
	chosen.forceConflicts = chosen.forceConflicts || chosen.serverSide && w.OverwriteDrift
	return chosen
}
