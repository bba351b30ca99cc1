package module

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/helm"
	"kubeplay/internal/notice"
)

func init() { register("helm_rollback", ansible.Rules{}, runHelmRollback) }

type helmRollbackOptions struct {
	helmProgramOptions
	helmClusterOptions

	CleanupOnFail    bool   `option:"cleanup_on_fail"`
	DisableHook      bool   `option:"disable_hook"`
	Force            bool   `option:"force"`
	HistoryMax       int64  `option:"history_max"`
	ReleaseName      string `option:"release_name"`
	ReleaseNamespace string `option:"release_namespace"`
	Revision         int64  `option:"revision"`
	Timeout          string `option:"timeout"`
	Wait             bool   `option:"wait"`
	WaitForJobs      bool   `option:"wait_for_jobs"`
}

func runHelmRollback(ctx context.Context, t *task, o *helmRollbackOptions) (ansible.Result, error) {
	how, err := o.how(ctx)
	if err != nil {
		return nil, err
	}
	words := []string{"rollback", o.ReleaseName, strconv.FormatInt(o.Revision, 10), "--namespace", o.ReleaseNamespace}
	session, err := t.openHelm(ctx, o.helmClusterOptions, o.ReleaseNamespace)
	if err != nil {
		return helmFailure(words, err)
	}
	plan, err := session.PlanRollback(o.ReleaseName, int(o.Revision))
	if err != nil {
		return helmFailure(words, err)
	}

	result := helmResult(words, "", "")
	result["changed"], result["status"] = plan.Needed, helm.Summary(plan.Last)
	if !plan.Needed {
		return result, nil
	}
	if t.Diff {
		before := ""
		if helm.Installed(plan.Last) {
			before = plan.Last.Manifest
		}
		if result["diff"], err = helmDiff(before, plan.Target.Manifest); err != nil {
			return nil, err
		}
	}
	made := plan.Preview()
	if !t.CheckMode {
		if made, err = session.RollBack(plan, how); err != nil {
			result, err = helmFailure(words, err)
			result["changed"] = session.Wrote()
			return result, err
		}
		result = result.WithOutput(helm.Report(made), "")
	}
	result["status"] = helm.Summary(made)
	return result, nil
}

func (o *helmRollbackOptions) how(ctx context.Context) (helm.RollbackOptions, error) {
	timeout, err := time.ParseDuration(o.Timeout)
	switch {
	case err != nil || timeout <= 0:
		return helm.RollbackOptions{}, fmt.Errorf("timeout is %q: give a duration with its unit, such as 90s or 5m", o.Timeout)
	case o.Revision < 0:
		return helm.RollbackOptions{}, fmt.Errorf("revision is %d: give a revision's number, or leave it out for the previous one", o.Revision)
	case o.HistoryMax < 0:
		return helm.RollbackOptions{}, fmt.Errorf("history_max is %d: give the number of revisions to keep, or 0 for all", o.HistoryMax)
	case o.WaitForJobs && !o.Wait:
		notice.Warn(ctx, "wait_for_jobs has no effect without wait.")
	}
	return helm.RollbackOptions{
		Timeout: timeout, Wait: o.Wait, WaitForJobs: o.WaitForJobs, CleanupOnFail: o.CleanupOnFail,
		DisableHooks: o.DisableHook, Force: o.Force, MaxHistory: int(o.HistoryMax),
	}, o.check(ctx)
}
