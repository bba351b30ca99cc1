package helm

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/helm"
	"kubeplay/internal/helm/program"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var helmRollbackModule = task.NewModule("helm_rollback", ansible.Rules{
	MutuallyExclusive: [][]string{{"force", "server_side"}, {"force", "force_conflicts"}},
	Empty:             options.HelmClusterRules,
}, runHelmRollback)

type helmRollbackOptions struct {
	helmProgramOptions
	helmClusterOptions
	helmWriteOptions

	HistoryMax       int64  `option:"history_max"`
	ReleaseName      string `option:"release_name"`
	ReleaseNamespace string `option:"release_namespace"`
	Revision         int64  `option:"revision"`
	Timeout          string `option:"timeout"`
}

func runHelmRollback(ctx context.Context, t *task.Task, o *helmRollbackOptions) (ansible.Result, error) {
	if result, err := o.check(ctx); err != nil {
		return result, err
	}
	how, err := o.checked(ctx)
	if err != nil {
		return nil, err
	}
	command := program.NewCommand("rollback", o.ReleaseName, strconv.FormatInt(o.Revision, 10)).Spaced("--namespace", o.ReleaseNamespace)
	session, err := o.openHelm(ctx, t, o.ReleaseNamespace)
	if err != nil {
		return o.helmFailure(t, command, err)
	}
	plan, err := session.PlanRollback(o.ReleaseName, int(o.Revision))
	if err != nil {
		return o.helmFailure(t, command, err)
	}

	result := o.helmResult(command, "", "")
	result["changed"] = plan.Needed
	result["status"] = helm.Summary(plan.Last)
	if !plan.Needed {
		return result, nil
	}
	if t.Diff {
		before := ""
		if helm.Installed(plan.Last) {
			before = plan.Last.Manifest
		}
		diff, err := helmDiff(before, plan.Target.Manifest)
		if err != nil {
			return nil, err
		}
		result["diff"] = map[string]any{"prepared": diff}
	}
	made := plan.Preview()
	if !t.CheckMode {
		made, err = session.RollBack(ctx, plan, how)
		if err != nil {
			result, err = o.helmFailure(t, command, err)
			result["changed"] = session.Wrote()
			return result, err
		}
		result = result.WithOutput(helm.Report(made), "")
	}
	result["status"] = helm.Summary(made)
	return result, nil
}

func (o *helmRollbackOptions) checked(ctx context.Context) (helm.Options, error) {
	timeout, err := time.ParseDuration(o.Timeout)
	switch {
	case err != nil || timeout <= 0:
		return helm.Options{}, fmt.Errorf("timeout is %q: give a duration with its unit, such as 90s or 5m", o.Timeout)
	case o.Revision < 0:
		return helm.Options{}, fmt.Errorf("revision is %d: give a revision's number, or leave it out for the previous one", o.Revision)
	case o.HistoryMax < 0:
		return helm.Options{}, fmt.Errorf("history_max is %d: give the number of revisions to keep, or 0 for all", o.HistoryMax)
	}
	return o.how(ctx, timeout, int(o.HistoryMax)), nil
}
