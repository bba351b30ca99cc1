package helm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm"
	"kubeplay/internal/helm/charts"
	"kubeplay/internal/helm/program"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var helmModule = task.NewModule("helm", ansible.Rules{
	MutuallyExclusive: [][]string{
		{"context", "ca_cert"}, {"replace", "history_max"}, {"wait_timeout", "timeout"},
		{"force", "server_side"}, {"force", "force_conflicts"},
	},
	RequiredIf: []ansible.RequiredIf{{Option: "release_state", Is: "present", Needs: []string{"chart_ref"}}},
	Empty:      options.HelmClusterRules,
}, runHelm)

// Helm's own defaults.
const (
	helmTimeout         = 5 * time.Minute
	helmMaxHistory      = 10
	helmDownloadTimeout = 2 * time.Minute
)

type helmOptions struct {
	helmProgramOptions
	helmClusterOptions
	helmValuesOptions
	helmWriteOptions

	Atomic                bool   `option:"atomic"`
	ChartRef              string `option:"chart_ref"`
	ChartRepoURL          string `option:"chart_repo_url"`
	ChartVersion          string `option:"chart_version"`
	CreateNamespace       bool   `option:"create_namespace"`
	DependencyUpdate      bool   `option:"dependency_update"`
	Drift                 string `option:"drift"`
	HistoryMax            *int64 `option:"history_max"`
	InsecureSkipTLSVerify bool   `option:"insecure_skip_tls_verify"`
	InstallOnly           bool   `option:"install_only"`
	Name                  string `option:"release_name"`
	Namespace             string `option:"release_namespace"`
	PlainHTTP             bool   `option:"plain_http"`
	PostRenderer          string `option:"post_renderer"`
	Purge                 bool   `option:"purge"`
	RecoverPending        bool   `option:"recover_pending"`
	Replace               bool   `option:"replace"`
	ResetThenReuseValues  bool   `option:"reset_then_reuse_values"`
	ResetValues           bool   `option:"reset_values"`
	ReuseValues           bool   `option:"reuse_values"`
	SkipCRDs              bool   `option:"skip_crds"`
	SkipSchemaValidation  bool   `option:"skip_schema_validation"`
	State                 string `option:"release_state"`
	TakeOwnership         bool   `option:"take_ownership"`
	Timeout               string `option:"timeout"`
	UpdateRepoCache       bool   `option:"update_repo_cache"`
	WaitTimeout           string `option:"wait_timeout"`
}

func runHelm(ctx context.Context, t *task.Task, o *helmOptions) (ansible.Result, error) {
	if result, err := o.check(ctx); err != nil {
		return result, err
	}
	o.settleTimeout(ctx)
	o.settleReuse(t)
	work := o.present
	command := o.deployCommand()
	if o.State == "absent" {
		work = o.uninstall
		command = o.uninstallCommand()
	}
	timeout, err := helmDuration(cmp.Or(o.Timeout, o.WaitTimeout))
	if err != nil {
		return o.helmFailure(t, command, err)
	}
	session, err := o.openHelm(ctx, t, o.Namespace)
	if err != nil {
		return o.helmFailure(t, command, err)
	}
	writes := o.helmWriteOptions
	writes.Wait = o.Wait || o.Atomic && o.State == "present"
	done, err := work(ctx, t, session, writes.how(ctx, timeout, o.maxHistory()))
	if err != nil {
		result, err := o.helmFailure(t, command, err)
		result["changed"] = session.Wrote()
		return result, err
	}
	if !done.changed {
		command = program.NewCommand("")
	}
	result := o.helmResult(command, done.stdout, "")
	result["changed"] = done.changed
	result["status"] = nil
	if done.release != nil {
		result["status"] = helm.Summary(done.release)
	}
	if o.Drift != "" {
		result["drift"] = append([]any{}, done.drift...)
	}
	if t.Diff && (done.changed || done.drift != nil) {
		var diff string
		diff, err = helmDiff(done.before, done.after)
		result["diff"] = map[string]any{"prepared": diff + done.driftDiff}
	}
	return result, err
}

// settleTimeout drops a limit that kubernetes.core keeps from Helm, unless it lengthens Helm's own. Playbooks have
// such limits that are too short, or malformed.
func (o *helmOptions) settleTimeout(ctx context.Context) {
	drop := func(text *string, warning string) {
		if limit, _ := time.ParseDuration(*text); *text != "" && limit < helmTimeout {
			*text = ""
			notice.Warn(ctx, "%s", warning)
		}
	}
	switch {
	case o.RecoverPending: // It measures a release's age by either option.
	case o.State == "absent":
		drop(&o.Timeout, "timeout does not shorten the five minutes of an uninstall. Use wait_timeout.")
	case !o.Wait:
		drop(&o.WaitTimeout, "Without wait, wait_timeout does not shorten Helm's five minutes. Use timeout.")
	}
}

// settleReuse lets a task that asks to reuse values override the default of reset_values, which would drop them.
// The stored values then go over the new chart's defaults.
func (o *helmOptions) settleReuse(t *task.Task) {
	if t.ArgIsUnset("reset_values") && (o.ReuseValues || o.ResetThenReuseValues) {
		o.ResetValues = false
		o.ReuseValues = false
		o.ResetThenReuseValues = true
	}
}

func helmDuration(text string) (time.Duration, error) {
	if text == "" {
		return helmTimeout, nil
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("invalid argument %q for \"--timeout\" flag: give a duration with its unit, such as 90s or 10m", text)
	}
	return timeout, nil
}

// helmWork is what a task did to a release, or in check mode would do.
type helmWork struct {
	changed       bool
	release       *helm.Release
	before, after string // manifests
	stdout        string
	drift         []any
	driftDiff     string
}

func (o *helmOptions) present(ctx context.Context, t *task.Task, session *helm.Session, how helm.Options) (helmWork, error) {
	done, err := o.deploy(ctx, t, session, how)
	// An upgrade can leave drift behind, in what Helm merges two ways. An install, or a preview, has none to look at.
	if err == nil && o.Drift != "" && done.release.Info.Status == "deployed" && (!done.changed || done.before != "" && !t.CheckMode) {
		err = o.handleDrift(ctx, t, session, how, &done)
	}
	return done, err
}

func (o *helmOptions) deploy(ctx context.Context, t *task.Task, session *helm.Session, how helm.Options) (helmWork, error) {
	if o.InstallOnly {
		if last, err := session.LastIfEverDeployed(ctx, o.Name); err != nil || last != nil {
			return helmWork{release: last}, err
		}
	}
	wanted, err := o.wanted(ctx, t, how)
	if err != nil {
		return helmWork{}, err
	}
	if o.DependencyUpdate && !wanted.Chart.HasDependencies {
		notice.WarnFirst(ctx, "There is no dependencies block defined in Chart.yaml. Dependency update will not be performed. "+
			"Please consider add dependencies block or disable dependency_update to remove this warning.")
	}
	plan, err := session.Plan(ctx, wanted)
	if err != nil || plan.Action == helm.Keep {
		return helmWork{release: plan.Last}, err
	}
	carryOut := session.Deploy
	if t.CheckMode {
		carryOut = session.Preview
	}
	release, err := carryOut(ctx, plan, wanted)
	if err != nil {
		return helmWork{}, err
	}
	done := helmWork{changed: true, release: release, after: release.Manifest}
	if helm.Installed(plan.Last) {
		done.before = plan.Last.Manifest
	}
	switch {
	case t.CheckMode:
	case plan.Action == helm.Upgrade:
		done.stdout = fmt.Sprintf("Release %q has been upgraded. Happy Helming!\n%s", o.Name, helm.Report(release))
	case o.Replace:
		done.stdout = helm.Report(release)
	default:
		done.stdout = fmt.Sprintf("Release %q does not exist. Installing it now.\n%s", o.Name, helm.Report(release))
	}
	return done, nil
}

func (o *helmOptions) wanted(ctx context.Context, t *task.Task, how helm.Options) (helm.Desired, error) {
	wanted := helm.Desired{
		Options: how, Name: o.Name, OverwriteDrift: o.Drift == "correct",
		ResetValues: o.ResetValues, ReuseValues: o.ReuseValues, ResetThenReuseValues: o.ResetThenReuseValues,
		KeepNulls: t.ArgIsUnset("reset_values"),
		Atomic:    o.Atomic, CreateNamespace: o.CreateNamespace, SkipCRDs: o.SkipCRDs, TakeOwnership: o.TakeOwnership,
		SkipSchemaValidation: o.SkipSchemaValidation, RecoverPending: o.RecoverPending,
	}
	if o.ResetValues && (o.ReuseValues || o.ResetThenReuseValues) {
		notice.Warn(ctx, "reuse_values and reset_then_reuse_values have no effect with reset_values: true.")
	}
	values, err := o.values(t)
	if err != nil {
		return wanted, err
	}
	wanted.Values, err = values.Merge(ctx)
	if err != nil {
		return wanted, err
	}
	if o.PostRenderer != "" {
		wanted.PostRenderer, err = charts.PostRenderer(ctx, o.PostRenderer)
		if err != nil {
			return wanted, err
		}
	}
	wanted.Chart, err = charts.Open(ctx, charts.Source{
		Ref: o.ChartRef, RepoURL: o.ChartRepoURL, Version: o.ChartVersion,
		DependencyUpdate: o.DependencyUpdate, UpdateRepoCache: o.UpdateRepoCache, DryRun: t.CheckMode,
		InsecureSkipTLSVerify: o.InsecureSkipTLSVerify, PlainHTTP: o.PlainHTTP, Timeout: o.downloadTimeout(),
	})
	return wanted, err
}

func (o *helmOptions) maxHistory() int {
	if o.HistoryMax != nil {
		return int(*o.HistoryMax)
	}
	if limit, err := strconv.Atoi(os.Getenv("HELM_MAX_HISTORY")); err == nil {
		return limit
	}
	return helmMaxHistory
}

func (o *helmOptions) uninstall(_ context.Context, t *task.Task, session *helm.Session, how helm.Options) (helmWork, error) {
	last, err := session.Last(o.Name)
	if err != nil || !helm.Installed(last) {
		return helmWork{release: last}, err
	}
	manifest, err := session.InstalledManifest(last)
	if err != nil {
		return helmWork{}, err
	}
	done := helmWork{changed: true, release: last, before: manifest}
	if t.CheckMode {
		return done, nil
	}
	kept, err := session.Uninstall(last, manifest, how, !o.Purge)
	if err != nil {
		return helmWork{}, err
	}
	done.stdout = fmt.Sprintf("%srelease %q uninstalled\n", kept, o.Name)
	done.release, err = session.Last(o.Name)
	return done, err
}

func (o *helmOptions) deployCommand() *program.Command {
	verb := "upgrade -i"
	historyMax := ""
	if o.Replace {
		verb = "install --replace"
	}
	if o.HistoryMax != nil {
		historyMax = fmt.Sprint(*o.HistoryMax)
	}
	return program.NewCommand(verb).Joined("--version", o.ChartVersion).Joined("--repo", o.ChartRepoURL).
		Flag("--reset-values", o.ResetValues && !o.Replace).Flag("--reuse-values=True", o.ReuseValues).
		Flag("--reset-then-reuse-values", o.ResetThenReuseValues).Flag("--dependency-update", o.DependencyUpdate).
		Flag("--wait", o.Wait).Flag("--wait-for-jobs", o.WaitForJobs).Flag("--atomic", o.Atomic).Flag("--cleanup-on-fail", o.CleanupOnFail).
		Spaced("--timeout", cmp.Or(o.Timeout, o.WaitTimeout)).
		Flag("--force", o.Force).Flag("--force-conflicts", o.ForceConflicts).Joined("--server-side", o.ServerSide).
		Flag("--no-hooks", o.DisableHook).Flag("--create-namespace", o.CreateNamespace).Flag("--skip-crds", o.SkipCRDs).
		Flag("--insecure-skip-tls-verify", o.InsecureSkipTLSVerify).Flag("--plain-http", o.PlainHTTP).
		Flag("--take-ownership", o.TakeOwnership).Flag("--skip-schema-validation", o.SkipSchemaValidation).
		Joined("--post-renderer", o.PostRenderer).Joined("--history-max", historyMax).Operands(o.Name, o.ChartRef)
}

func (o *helmOptions) uninstallCommand() *program.Command {
	return program.NewCommand("uninstall").Flag("--keep-history", !o.Purge).Flag("--no-hooks", o.DisableHook).Flag("--wait", o.Wait).
		Spaced("--timeout", cmp.Or(o.Timeout, o.WaitTimeout)).Operands(o.Name)
}
