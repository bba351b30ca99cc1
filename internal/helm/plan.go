package helm

import (
	"context"
	"fmt"
	"slices"
	"time"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/postrenderer"
	"helm.sh/helm/v4/pkg/release/common"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm/charts"
	"kubeplay/internal/helm/render"
)

// Desired is a release as a task describes it.
type Desired struct {
	Options

	Name         string
	Chart        *charts.Chart
	Values       map[string]any
	PostRenderer postrenderer.PostRenderer

	ResetValues, ReuseValues, ResetThenReuseValues bool
	// KeepNulls lets a null remove a stored value and the default below it at once. With Helm's flags, that takes two upgrades.
	KeepNulls bool

	CRDs CRDPolicy

	Atomic, CreateNamespace, TakeOwnership, SkipSchemaValidation bool
	// RecoverPending allows an upgrade of a release that has been pending for longer than Timeout.
	RecoverPending bool
	// OverwriteDrift keeps an upgrade from stopping at a conflict with the drift that the task is to correct.
	OverwriteDrift bool
}

// Action is what must be done to bring a release to its desired state.
type Action int

// Keep means that the release is up to date.
const (
	Keep Action = iota
	Install
	Upgrade
)

// Plan is a release's state, and the action that follows from it.
type Plan struct {
	Action Action
	// Last is nil if the release has no revision.
	Last *Release

	// job renders the next revision, once it has the cluster's capabilities.
	job render.Job
	// chart is the chart as the next revision will store it.
	chart *chartv2.Chart
}

// Plan loads the chart, and decides whether the release must be installed, upgraded or kept as it is. It changes nothing.
// It returns an error if the last revision is pending and cannot be treated as abandoned.
func (s *Session) Plan(ctx context.Context, desired Desired) (Plan, error) {
	if err := chartutil.ValidateReleaseName(desired.Name); err != nil {
		return Plan{}, fmt.Errorf("release name %q is invalid: %w", desired.Name, err)
	}
	last, err := s.Last(desired.Name)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Action: Upgrade, Last: last}
	if !Installed(last) {
		plan.Action = Install
		last = nil
	} else if isPending(last) {
		if err := checkAbandoned(last, desired); err != nil {
			return plan, err
		}
	}
	plan.job, err = s.renderJob(desired, last)
	if err != nil {
		return plan, err
	}
	plan.chart, err = plan.job.Load()
	if err != nil {
		return plan, err
	}
	if last == nil || last.Info.Status != common.StatusDeployed || desired.Force {
		return plan, nil
	}
	upToDate, err := s.isUpToDate(ctx, plan, desired)
	if upToDate {
		plan.Action = Keep
	}
	return plan, err
}

// LastIfEverDeployed returns the last revision of a release that is installed and has ever been deployed, or else nil.
func (s *Session) LastIfEverDeployed(ctx context.Context, name string) (*Release, error) {
	revisions, err := s.history(name)
	succeeded := slices.ContainsFunc(revisions, func(r *Release) bool {
		return r.Info.Status == common.StatusDeployed || r.Info.Status == common.StatusSuperseded
	})
	if !succeeded || !Installed(revisions[len(revisions)-1]) {
		return nil, err
	}
	last := revisions[len(revisions)-1]
	if last.Info.Status != common.StatusDeployed {
		notice.Warn(ctx, "Revision %d of %s is %s, and install_only leaves it so.", last.Version, name, last.Info.Status)
	}
	return last, nil
}

// isPending reports whether an operation on the revision has started and not finished.
func isPending(r *Release) bool {
	return r.Info.Status.IsPending() || r.Info.Status == common.StatusUninstalling
}

// checkAbandoned returns nil if a pending revision may be taken over: the task sets RecoverPending, and the revision
// is older than the timeout. Otherwise its error starts with the words that Helm uses.
func checkAbandoned(last *Release, desired Desired) error {
	since := last.Info.LastDeployed
	if last.Info.Deleted.After(since) {
		since = last.Info.Deleted
	}
	age := time.Since(since)
	remedy := "If nothing is at work on it, set recover_pending: true, go back with helm_rollback, or remove it with state: absent"
	if desired.RecoverPending {
		if age > desired.Timeout {
			return nil
		}
		remedy = fmt.Sprintf("recover_pending takes it over only when that is longer than the timeout, %s", desired.Timeout)
	}
	return fmt.Errorf("another operation (install/upgrade/rollback) is in progress: revision %d of release %q has been %s for %s. %s",
		last.Version, last.Name, last.Info.Status, age.Round(time.Second), remedy)
}
