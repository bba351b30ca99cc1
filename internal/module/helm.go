package module

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/helm"
	"kubeplay/internal/helm/charts"
	"kubeplay/internal/notice"
)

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

	Atomic                bool   `option:"atomic"`
	ChartRef              string `option:"chart_ref"`
	ChartRepoURL          string `option:"chart_repo_url"`
	ChartVersion          string `option:"chart_version"`
	CleanupOnFail         bool   `option:"cleanup_on_fail"`
	CreateNamespace       bool   `option:"create_namespace"`
	DependencyUpdate      bool   `option:"dependency_update"`
	DisableHook           bool   `option:"disable_hook"`
	Force                 bool   `option:"force"`
	ForceConflicts        bool   `option:"force_conflicts"`
	HistoryMax            *int64 `option:"history_max"`
	InsecureSkipTLSVerify bool   `option:"insecure_skip_tls_verify"`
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
	ServerSide            string `option:"server_side"`
	SkipCRDs              bool   `option:"skip_crds"`
	SkipSchemaValidation  bool   `option:"skip_schema_validation"`
	State                 string `option:"release_state"`
	TakeOwnership         bool   `option:"take_ownership"`
	Timeout               string `option:"timeout"`
	UpdateRepoCache       bool   `option:"update_repo_cache"`
	Wait                  bool   `option:"wait"`
	WaitForJobs           bool   `option:"wait_for_jobs"`
	WaitTimeout           string `option:"wait_timeout"`
}

func init() {
	register("helm", ansible.Rules{
		MutuallyExclusive: [][]string{
			{"context", "ca_cert"}, {"replace", "history_max"}, {"wait_timeout", "timeout"},
			{"force", "server_side"}, {"force", "force_conflicts"},
		},
		RequiredIf: []ansible.RequiredIf{{Option: "release_state", Is: "present", Needs: []string{"chart_ref"}}},
	}, runHelm)
}

func runHelm(ctx context.Context, t *task, o *helmOptions) (ansible.Result, error) {
	if err := o.check(ctx); err != nil {
		return nil, err
	}
	work, words := o.deploy, o.deployWords()
	if o.State == "absent" {
		work, words = o.uninstall, o.uninstallWords()
	}
	timeout, err := helmDuration(cmp.Or(o.Timeout, o.WaitTimeout))
	if err != nil {
		return helmFailure(words, err)
	}
	session, err := t.openHelm(ctx, o.helmClusterOptions, o.Namespace)
	if err != nil {
		return helmFailure(words, err)
	}
	done, err := work(ctx, t, session, timeout)
	if err != nil {
		result, err := helmFailure(words, err)
		result["changed"] = done.changed
		return result, err
	}
	if !done.changed {
		words = nil
	}
	result := helmResult(words, done.stdout, "")
	result["changed"], result["status"] = done.changed, nil
	if done.release != nil {
		result["status"] = helm.Summary(done.release)
	}
	if t.Diff && done.changed {
		result["diff"], err = helmDiff(done.before, done.after)
	}
	return result, err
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
}

func (o *helmOptions) deploy(ctx context.Context, t *task, session *helm.Session, timeout time.Duration) (helmWork, error) {
	wanted, err := o.wanted(ctx, t, timeout)
	if err != nil {
		return helmWork{}, err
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
		return helmWork{changed: session.Wrote()}, err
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

func (o *helmOptions) wanted(ctx context.Context, t *task, timeout time.Duration) (helm.Wanted, error) {
	wanted := helm.Wanted{
		Name: o.Name, Timeout: timeout, MaxHistory: o.maxHistory(), ServerSide: o.ServerSide,
		ResetValues: o.ResetValues, ReuseValues: o.ReuseValues, ResetThenReuseValues: o.ResetThenReuseValues,
		Wait: o.Wait, WaitForJobs: o.WaitForJobs, Atomic: o.Atomic, CleanupOnFail: o.CleanupOnFail,
		CreateNamespace: o.CreateNamespace, DisableHooks: o.DisableHook, SkipCRDs: o.SkipCRDs,
		Force: o.Force, ForceConflicts: o.ForceConflicts, TakeOwnership: o.TakeOwnership,
		SkipSchemaValidation: o.SkipSchemaValidation, RecoverPending: o.RecoverPending,
	}
	if o.ResetValues && (o.ReuseValues || o.ResetThenReuseValues) {
		notice.Warn(ctx, "reuse_values and reset_then_reuse_values have no effect without reset_values: false.")
	}
	if o.WaitForJobs && !o.Wait && !o.Atomic {
		notice.Warn(ctx, "wait_for_jobs has no effect without wait: true.")
	}
	values, err := o.values(t)
	if err != nil {
		return wanted, err
	}
	if wanted.Values, err = values.Merge(ctx); err != nil {
		return wanted, err
	}
	if o.PostRenderer != "" {
		if wanted.PostRenderer, err = charts.PostRenderer(ctx, o.PostRenderer); err != nil {
			return wanted, err
		}
	}
	chart, err := charts.Open(ctx, charts.Source{
		Ref: o.ChartRef, RepoURL: o.ChartRepoURL, Version: o.ChartVersion,
		DependencyUpdate: o.DependencyUpdate, UpdateRepoCache: o.UpdateRepoCache, DryRun: t.CheckMode,
		InsecureSkipTLSVerify: o.InsecureSkipTLSVerify, PlainHTTP: o.PlainHTTP, Timeout: max(seconds(o.RequestTimeout), helmDownloadTimeout),
	})
	if err != nil {
		return wanted, err
	}
	wanted.LoadChart = chart.Load
	return wanted, nil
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

func (o *helmOptions) uninstall(_ context.Context, t *task, session *helm.Session, timeout time.Duration) (helmWork, error) {
	last, err := session.Last(o.Name)
	if err != nil || !helm.Installed(last) {
		return helmWork{release: last}, err
	}
	done := helmWork{changed: true, release: last, before: last.Manifest}
	if t.CheckMode {
		return done, nil
	}
	kept, err := session.Uninstall(o.Name, helm.Removal{Timeout: timeout, KeepHistory: !o.Purge, Wait: o.Wait, DisableHooks: o.DisableHook})
	if err != nil {
		return helmWork{changed: session.Wrote()}, err
	}
	done.stdout = fmt.Sprintf("%srelease %q uninstalled\n", kept, o.Name)
	done.release, err = session.Last(o.Name)
	return done, err
}
