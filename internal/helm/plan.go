package helm

import (
	"context"
	"fmt"
	"time"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/postrenderer"
	"helm.sh/helm/v4/pkg/release/common"
)

// Wanted is a release as a task describes it.
type Wanted struct {
	Name string
	// LoadChart returns a fresh copy each time, since the SDK alters the charts that it is given.
	LoadChart    func() (*chartv2.Chart, error)
	Values       map[string]any
	PostRenderer postrenderer.PostRenderer

	ResetValues, ReuseValues, ResetThenReuseValues bool

	Timeout                                  time.Duration
	Wait, WaitForJobs, Atomic, CleanupOnFail bool
	CreateNamespace, DisableHooks, SkipCRDs  bool
	Force, ForceConflicts, TakeOwnership     bool
	SkipSchemaValidation, RecoverPending     bool
	// ServerSide is auto, true or false.
	ServerSide string
	MaxHistory int

	// likeHelm3 renders with helm3Values, to recognize a revision that Helm 3 made.
	likeHelm3 bool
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
	// abandoned says that Last is pending, with nobody at work on it.
	abandoned bool
}

// Plan works out what the release needs, and changes nothing.
func (s *Session) Plan(ctx context.Context, wanted Wanted) (Plan, error) {
	last, err := s.Last(wanted.Name)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Action: Upgrade, Last: last}
	switch {
	case last == nil || last.Info.Status == common.StatusUninstalled:
		plan.Action = Install
	case last.Info.Status.IsPending() || last.Info.Status == common.StatusUninstalling:
		plan.abandoned = true
		return plan, checkAbandoned(last, wanted)
	case last.Info.Status == common.StatusDeployed:
		same, err := s.isDeployedAs(ctx, last, wanted)
		if same {
			plan.Action = Keep
		}
		return plan, err
	}
	return plan, nil
}

func checkAbandoned(last *Release, wanted Wanted) error {
	since := last.Info.LastDeployed
	if last.Info.Deleted.After(since) {
		since = last.Info.Deleted
	}
	age := time.Since(since)
	wayOut := "If nothing is at work on it, set recover_pending: true, go back with helm_rollback, or remove it with state: absent"
	if wanted.RecoverPending {
		if age > wanted.Timeout {
			return nil
		}
		wayOut = fmt.Sprintf("recover_pending takes it over only when that is longer than the timeout, %s", wanted.Timeout)
	}
	return fmt.Errorf("another operation (install/upgrade/rollback) is in progress: revision %d of release %q has been %s for %s. %s",
		last.Version, last.Name, last.Info.Status, age.Round(time.Second), wayOut)
}
