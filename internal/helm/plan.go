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

	Atomic, CreateNamespace, SkipCRDs, TakeOwnership bool
	SkipSchemaValidation, RecoverPending             bool
	// OverwriteDrift keeps an upgrade from stopping at a conflict with the drift that the task is to correct.
	OverwriteDrift bool
}

// Action is what a release needs.
type Action int

// The actions.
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

	job   render.Job
	chart *chartv2.Chart
}

// Plan works out what the release needs, and changes nothing.
func (s *Session) Plan(ctx context.Context, wanted Desired) (Plan, error) {
	if err := chartutil.ValidateReleaseName(wanted.Name); err != nil {
		return Plan{}, fmt.Errorf("release name %q is invalid: %w", wanted.Name, err)
	}
	last, err := s.Last(wanted.Name)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Action: Upgrade, Last: last}
	if !Installed(last) {
		plan.Action = Install
		last = nil
	} else if isPending(last) {
		if err := checkAbandoned(last, wanted); err != nil {
			return plan, err
		}
	}
	plan.job, err = s.job(wanted, last)
	if err != nil {
		return plan, err
	}
	plan.chart, err = plan.job.Load()
	if err != nil {
		return plan, err
	}
	if last == nil || last.Info.Status != common.StatusDeployed || wanted.Force {
		return plan, nil
	}
	upToDate, err := s.isUpToDate(ctx, plan, wanted)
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

func isPending(r *Release) bool {
	return r.Info.Status.IsPending() || r.Info.Status == common.StatusUninstalling
}

func checkAbandoned(last *Release, wanted Desired) error {
	since := last.Info.LastDeployed
	if last.Info.Deleted.After(since) {
		since = last.Info.Deleted
	}
	age := time.Since(since)
	remedy := "If nothing is at work on it, set recover_pending: true, go back with helm_rollback, or remove it with state: absent"
	if wanted.RecoverPending {
		if age > wanted.Timeout {
			return nil
		}
		remedy = fmt.Sprintf("recover_pending takes it over only when that is longer than the timeout, %s", wanted.Timeout)
	}
	return fmt.Errorf("another operation (install/upgrade/rollback) is in progress: revision %d of release %q has been %s for %s. %s",
		last.Version, last.Name, last.Info.Status, age.Round(time.Second), remedy)
}
