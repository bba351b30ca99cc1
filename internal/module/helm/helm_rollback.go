package helm

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/helm"
	"kubeplay/internal/helm/helmcli"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var helmRollbackModule = task.NewModule("helm_rollback", ansible.Rules{
	MutuallyExclusive: [][]string{{"force", "server_side"}, {"force", "force_conflicts"}},
	Empty:             options.HelmClusterRules,
}, runHelmRollback)

type helmRollbackOptions struct {
	binaryOptions
	clusterOptions
	writeOptions

	HistoryMax       int64  `option:"history_max"`
	ReleaseName      string `option:"release_name"`
	ReleaseNamespace string `option:"release_namespace"`
	Revision         int64  `option:"revision"`
	Timeout          string `option:"timeout"`
}

// runHelmRollback rolls a release back to an earlier revision, unless the release is already in that revision's state.
func runHelmRollback(ctx context.Context, t *task.Task, o *helmRollbackOptions) (ansible.Result, error) {
	if result, err := o.checkBinaryPath(ctx); err != nil {
		return result, err
	}
	settings, err := o.checkedSettings(ctx)
	if err != nil {
		return nil, err
	}
	command := helmcli.NewCommand("rollback", o.ReleaseName, strconv.FormatInt(o.Revision, 10)).
		SpacedOption("--namespace", o.ReleaseNamespace)
	session, err := o.openNamespace(ctx, t, o.ReleaseNamespace)
	if err != nil {
		return o.failure(t, command, err)
	}
	plan, err := session.PlanRollback(o.ReleaseName, int(o.Revision))
	if err != nil {
		return o.failure(t, command, session.Explain(ctx, err))
	}

	result := o.commandResult(command, "", "")
	result["changed"] = plan.Needed
	result["status"] = helm.Summary(plan.Last)
	if !plan.Needed {
		return result, nil
	}
	execute := session.RollBack
	if t.CheckMode {
		execute = session.PreviewRollback
	}
	release, err := execute(ctx, plan, settings)
	if err != nil {
		return o.releaseFailure(t, session, command, err)
	}
	if !t.CheckMode {
		result = result.WithOutput(helm.Report(release), "")
	}
	diff := listChanges(t, session.ChangesOrRelease(plan.Last, release))
	if t.Diff {
		result["diff"] = map[string]any{"prepared": diff}
	}
	result["status"] = helm.Summary(release)
	return result, nil
}

// checkedSettings validates timeout, revision and history_max, and returns the settings for the rollback.
func (o *helmRollbackOptions) checkedSettings(ctx context.Context) (helm.Options, error) {
	timeout, err := time.ParseDuration(o.Timeout)
	switch {
	case err != nil || timeout <= 0:
		return helm.Options{}, fmt.Errorf("timeout is %q: give a duration with its unit, such as 90s or 5m", o.Timeout)
	case o.Revision < 0:
		return helm.Options{}, fmt.Errorf("revision is %d: give a revision's number, or leave it out for the previous one", o.Revision)
	case o.HistoryMax < 0:
		return helm.Options{}, fmt.Errorf("history_max is %d: give the number of revisions to keep, or 0 for all", o.HistoryMax)
	}
	return o.settings(ctx, timeout, int(o.HistoryMax)), nil
}
