package module

import (
	"context"

	"kubeplay/internal/ansible"
	"kubeplay/internal/helm/program"
)

func init() { register("helm_template", ansible.Rules{}, runHelmTemplate) }

type helmTemplateOptions struct {
	helmProgramOptions
	helmValuesOptions

	ChartRef         string   `option:"chart_ref"`
	ChartRepoURL     string   `option:"chart_repo_url"`
	ChartVersion     string   `option:"chart_version"`
	DependencyUpdate bool     `option:"dependency_update"`
	DisableHook      bool     `option:"disable_hook"`
	IncludeCRDs      bool     `option:"include_crds"`
	InsecureRegistry bool     `option:"insecure_registry"`
	OutputDir        string   `option:"output_dir"`
	PlainHTTP        bool     `option:"plain_http"`
	ReleaseName      string   `option:"release_name"`
	ReleaseNamespace string   `option:"release_namespace"`
	ShowOnly         []string `option:"show_only"`
	UpdateRepoCache  bool     `option:"update_repo_cache"`
}

func runHelmTemplate(ctx context.Context, t *task, o *helmTemplateOptions) (ansible.Result, error) {
	if err := o.check(ctx); err != nil {
		return nil, err
	}
	values, err := o.values(t)
	if err != nil {
		return nil, err
	}
	call := o.call(t)
	merged, err := values.Merge(ctx)
	if err == nil {
		err = call.SetValues(merged)
	}
	if err != nil {
		return helmFailure(call.shown, err)
	}
	result := call.result(program.Output{})
	if !t.CheckMode {
		if o.UpdateRepoCache {
			if result, err := t.newHelmCall("repo update").run(ctx); err != nil {
				return result, err
			}
		}
		result, err = call.run(ctx)
	}
	result["changed"] = err == nil
	return result, err
}

func (o *helmTemplateOptions) call(t *task) *helmCall {
	operands := []string{o.ChartRef}
	if o.ReleaseName != "" {
		operands = []string{o.ReleaseName, o.ChartRef}
	}
	call := t.newHelmCall("template", operands...)
	call.flag("--dependency-update", o.DependencyUpdate)
	call.joined("--version", o.ChartVersion)
	call.option("--repo", o.ChartRepoURL, "--repo="+t.hideLogin(o.ChartRepoURL))
	call.joined("--output-dir", o.OutputDir)
	call.flag("--no-hooks", o.DisableHook)
	call.flag("--insecure-skip-tls-verify", o.InsecureRegistry)
	call.flag("--plain-http", o.PlainHTTP)
	call.flag("--include-crds", o.IncludeCRDs)
	for _, template := range o.ShowOnly {
		call.spaced("-s", template)
	}
	call.spaced("-n", o.ReleaseNamespace)
	return call
}
