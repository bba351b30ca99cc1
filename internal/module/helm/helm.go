package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm"
	"kubeplay/internal/helm/charts"
	"kubeplay/internal/helm/helmcli"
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

// These are Helm's own defaults.
const (
	defaultTimeout     = 5 * time.Minute
	defaultMaxHistory  = 10
	minDownloadTimeout = 2 * time.Minute
)

type helmOptions struct {
	binaryOptions
	clusterOptions
	valuesOptions
	writeOptions

	Atomic                bool   `option:"atomic"`
	ChartRef              string `option:"chart_ref"`
	ChartRepoURL          string `option:"chart_repo_url"`
	ChartVersion          string `option:"chart_version"`
	CRDs                  string `option:"crds"`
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

// runHelm installs, upgrades or uninstalls a release.
func runHelm(ctx context.Context, t *task.Task, o *helmOptions) (ansible.Result, error) {
	if result, err := o.checkBinaryPath(ctx); err != nil {
		return result, err
	}
	if o.SkipCRDs && o.CRDs == "update" && o.State == "present" {
		err := errors.New("skip_crds cannot be combined with crds: update")
		return nil, notice.WithHint(err, "Remove one of them, or set crds: install.")
	}
	o.dropIgnoredTimeout(ctx)
	o.applyReuseDefault(t)
	reconcile := o.ensurePresent
	command := o.deployCommand()
	if o.State == "absent" {
		reconcile = o.uninstall
		command = o.uninstallCommand()
	}
	timeout, err := parseTimeout(cmp.Or(o.Timeout, o.WaitTimeout))
	if err != nil {
		return o.failure(t, command, err)
	}
	session, err := o.openNamespace(ctx, t, o.Namespace)
	if err != nil {
		return o.failure(t, command, err)
	}
	writes := o.writeOptions
	// As in Helm, atomic implies wait.
	writes.Wait = o.Wait || o.Atomic && o.State == "present"
	done, err := reconcile(ctx, t, session, writes.settings(ctx, timeout, o.maxHistory()))
	if err != nil {
		return o.releaseFailure(t, session, command, session.Explain(ctx, err))
	}
	return o.result(t, command, done, o.changes(session, done)), nil
}

// changes returns what a task that succeeded has changed.
func (o *helmOptions) changes(session *helm.Session, done outcome) []helm.Change {
	switch {
	case !done.changed:
		return nil
	case o.State == "absent":
		return session.ChangesOrRelease(done.previous, nil)
	case done.action == helm.Keep:
		return session.Changes()
	}
	return session.ChangesOrRelease(done.previous, done.release)
}

// result returns the result of a task that succeeded. If nothing changed, its command has no arguments.
func (o *helmOptions) result(t *task.Task, command *helmcli.Command, done outcome, changes []helm.Change) ansible.Result {
	if !done.changed {
		command = helmcli.NewCommand("")
	}
	result := o.commandResult(command, done.stdout, "")
	result["changed"] = done.changed
	result["status"] = nil
	if done.release != nil {
		result["status"] = helm.Summary(done.release)
	}
	if o.Drift != "" {
		result["drift"] = append([]any{}, done.drift...)
	}
	diff := listChanges(t, changes)
	if t.Diff && (done.changed || done.drift != nil) {
		result["diff"] = map[string]any{"prepared": diff + done.driftDiff}
	}
	return result
}

// dropIgnoredTimeout clears timeout or wait_timeout, with a warning, where kubernetes.core does not pass that option to Helm.
// Playbooks have such values that are too short or malformed, and they must keep working. A value of five minutes or more stays.
func (o *helmOptions) dropIgnoredTimeout(ctx context.Context) {
	drop := func(text *string, warning string) {
		timeout, _ := time.ParseDuration(*text)
		if *text != "" && timeout < defaultTimeout {
			*text = ""
			notice.Warn(ctx, "%s", warning)
		}
	}
	switch {
	case o.RecoverPending:
		// Both options stay, because recover_pending measures a release's age by either.
	case o.State == "absent":
		drop(&o.Timeout, "timeout does not shorten the five minutes of an uninstall. Use wait_timeout.")
	case !o.Wait:
		drop(&o.WaitTimeout, "Without wait, wait_timeout does not shorten Helm's five minutes. Use timeout.")
	}
}

// applyReuseDefault makes a task that asks to reuse values override the default of reset_values, which would drop them.
// The stored values are then merged over the new chart's defaults, as with reset_then_reuse_values.
func (o *helmOptions) applyReuseDefault(t *task.Task) {
	if t.ArgIsUnset("reset_values") && (o.ReuseValues || o.ResetThenReuseValues) {
		o.ResetValues = false
		o.ReuseValues = false
		o.ResetThenReuseValues = true
	}
}

// parseTimeout parses a duration as Helm's --timeout flag does. An empty text gives Helm's default.
func parseTimeout(text string) (time.Duration, error) {
	if text == "" {
		return defaultTimeout, nil
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("invalid argument %q for \"--timeout\" flag: give a duration with its unit, such as 90s or 10m", text)
	}
	return timeout, nil
}

// outcome is what a task did to a release, or in check mode would do.
type outcome struct {
	changed bool
	// release is the release afterwards. It is nil if there is none.
	release *helm.Release
	// previous is the last revision before an install, an upgrade or an uninstall.
	previous *helm.Release
	// action is the install or upgrade, if there was one.
	action helm.Action
	// stdout is what the helm command would have printed.
	stdout string
	// drift describes each object that has drifted, and driftDiff is the unified diff of those that stay so.
	drift     []any
	driftDiff string
}

// ensurePresent deploys the release if it needs that, and then looks for drift if the task or a plan asks for that.
func (o *helmOptions) ensurePresent(ctx context.Context, t *task.Task, session *helm.Session, settings helm.Options) (outcome, error) {
	done, err := o.deploy(ctx, t, session, settings)
	if err != nil || done.action == helm.Install || done.release.Info.Status != "deployed" {
		return done, err
	}
	switch {
	case o.Drift != "":
		err = o.handleDrift(ctx, t, session, settings, &done)
	case t.Plan:
		o.listDriftForPlan(ctx, t, session, done)
		err = ctx.Err()
	}
	return done, err
}

// deploy installs or upgrades the release, unless it is already as desired. In check mode it only previews the new revision.
// With install_only, it leaves alone a release that has ever been deployed.
func (o *helmOptions) deploy(ctx context.Context, t *task.Task, session *helm.Session, settings helm.Options) (outcome, error) {
	if o.InstallOnly {
		last, err := session.LastIfEverDeployed(ctx, o.Name)
		if err != nil || last != nil {
			return outcome{release: last}, err
		}
	}
	desired, err := o.desired(ctx, t, settings)
	if err != nil {
		return outcome{}, err
	}
	if o.DependencyUpdate && !desired.Chart.HasDependencies {
		notice.WarnFirst(ctx, "There is no dependencies block defined in Chart.yaml. Dependency update will not be performed. "+
			"Please consider add dependencies block or disable dependency_update to remove this warning.")
	}
	plan, err := session.Plan(ctx, desired)
	if err != nil {
		return outcome{release: plan.Last}, err
	}
	execute := session.Deploy
	if t.CheckMode {
		execute = session.Preview
	}
	release, err := execute(ctx, plan, desired)
	if err != nil {
		return outcome{}, err
	}
	done := outcome{changed: true, release: release, previous: plan.Last, action: plan.Action}
	switch {
	case plan.Action == helm.Keep:
		done.changed = len(session.Changes()) > 0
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

// desired returns the release that the task asks for. It reads the values, and opens the chart, which may download it.
func (o *helmOptions) desired(ctx context.Context, t *task.Task, settings helm.Options) (helm.Desired, error) {
	desired := helm.Desired{
		Options:              settings,
		Name:                 o.Name,
		OverwriteDrift:       o.Drift == "correct",
		ResetValues:          o.ResetValues,
		ReuseValues:          o.ReuseValues,
		ResetThenReuseValues: o.ResetThenReuseValues,
		KeepNulls:            t.ArgIsUnset("reset_values"),
		Atomic:               o.Atomic,
		CreateNamespace:      o.CreateNamespace,
		CRDs:                 o.crdPolicy(),
		TakeOwnership:        o.TakeOwnership,
		SkipSchemaValidation: o.SkipSchemaValidation,
		RecoverPending:       o.RecoverPending,
	}
	if o.ResetValues && (o.ReuseValues || o.ResetThenReuseValues) {
		notice.Warn(ctx, "reuse_values and reset_then_reuse_values have no effect with reset_values: true.")
	}
	values, err := o.values(t)
	if err != nil {
		return desired, err
	}
	desired.Values, err = values.Merge(ctx)
	if err != nil {
		return desired, err
	}
	if o.PostRenderer != "" {
		desired.PostRenderer, err = charts.PostRenderer(ctx, o.PostRenderer)
		if err != nil {
			return desired, err
		}
	}
	desired.Chart, err = charts.Open(ctx, charts.Source{
		Ref:                   o.ChartRef,
		RepoURL:               o.ChartRepoURL,
		Version:               o.ChartVersion,
		DependencyUpdate:      o.DependencyUpdate,
		UpdateRepoCache:       o.UpdateRepoCache,
		DryRun:                t.CheckMode,
		InsecureSkipTLSVerify: o.InsecureSkipTLSVerify,
		PlainHTTP:             o.PlainHTTP,
		Timeout:               o.downloadTimeout(),
		Facts:                 t,
	})
	return desired, err
}

// crdPolicy returns what the task asks for the chart's crds directories.
func (o *helmOptions) crdPolicy() helm.CRDPolicy {
	switch {
	case o.SkipCRDs:
		return helm.SkipCRDs
	case o.CRDs == "update":
		return helm.UpdateCRDs
	}
	return helm.InstallCRDs
}

// maxHistory returns the number of revisions to keep: history_max, HELM_MAX_HISTORY or Helm's default.
func (o *helmOptions) maxHistory() int {
	if o.HistoryMax != nil {
		return int(*o.HistoryMax)
	}
	if limit, err := strconv.Atoi(os.Getenv("HELM_MAX_HISTORY")); err == nil {
		return limit
	}
	return defaultMaxHistory
}

// uninstall removes the release if it is installed. Without purge, its history is kept.
func (o *helmOptions) uninstall(ctx context.Context, t *task.Task, session *helm.Session, settings helm.Options) (outcome, error) {
	last, err := session.Last(o.Name)
	if err != nil || !helm.Installed(last) {
		return outcome{release: last}, err
	}
	manifest, err := session.InstalledManifest(last)
	if err != nil {
		return outcome{}, err
	}
	done := outcome{changed: true, release: last, previous: last}
	if t.CheckMode {
		return done, session.PreviewUninstall(ctx, last, manifest, settings, !o.Purge)
	}
	kept, err := session.Uninstall(last, manifest, settings, !o.Purge)
	if err != nil {
		return outcome{}, err
	}
	done.stdout = fmt.Sprintf("%srelease %q uninstalled\n", kept, o.Name)
	done.release, err = session.Last(o.Name)
	return done, err
}

// deployCommand returns the helm command that would do the install or upgrade. It shows no values, since they may hold secrets.
func (o *helmOptions) deployCommand() *helmcli.Command {
	verb := "upgrade -i"
	historyMax := ""
	if o.Replace {
		verb = "install --replace"
	}
	if o.HistoryMax != nil {
		historyMax = fmt.Sprint(*o.HistoryMax)
	}
	return helmcli.NewCommand(verb).JoinedOption("--version", o.ChartVersion).JoinedOption("--repo", o.ChartRepoURL).
		Flag("--reset-values", o.ResetValues && !o.Replace).Flag("--reuse-values=True", o.ReuseValues).
		Flag("--reset-then-reuse-values", o.ResetThenReuseValues).Flag("--dependency-update", o.DependencyUpdate).
		Flag("--wait", o.Wait).Flag("--wait-for-jobs", o.WaitForJobs).Flag("--atomic", o.Atomic).
		Flag("--cleanup-on-fail", o.CleanupOnFail).SpacedOption("--timeout", cmp.Or(o.Timeout, o.WaitTimeout)).
		Flag("--force", o.Force).Flag("--force-conflicts", o.ForceConflicts).JoinedOption("--server-side", o.ServerSide).
		Flag("--no-hooks", o.DisableHook).Flag("--create-namespace", o.CreateNamespace).Flag("--skip-crds", o.SkipCRDs).
		Flag("--insecure-skip-tls-verify", o.InsecureSkipTLSVerify).Flag("--plain-http", o.PlainHTTP).
		Flag("--take-ownership", o.TakeOwnership).Flag("--skip-schema-validation", o.SkipSchemaValidation).
		JoinedOption("--post-renderer", o.PostRenderer).JoinedOption("--history-max", historyMax).Operands(o.Name, o.ChartRef)
}

// uninstallCommand returns the helm command that would do the uninstall.
func (o *helmOptions) uninstallCommand() *helmcli.Command {
	return helmcli.NewCommand("uninstall").Flag("--keep-history", !o.Purge).Flag("--no-hooks", o.DisableHook).Flag("--wait", o.Wait).
		SpacedOption("--timeout", cmp.Or(o.Timeout, o.WaitTimeout)).Operands(o.Name)
}
