package module

import (
	"cmp"
	"context"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm"
	"kubeplay/internal/helm/charts"
)

func init() { register("helm_template", ansible.Rules{}, runHelmTemplate) }

type helmTemplateOptions struct {
	helmProgramOptions
	helmClusterOptions
	helmValuesOptions

	APIVersions      []string `option:"api_versions"`
	ChartRef         string   `option:"chart_ref"`
	ChartRepoURL     string   `option:"chart_repo_url"`
	ChartVersion     string   `option:"chart_version"`
	DependencyUpdate bool     `option:"dependency_update"`
	DisableHook      bool     `option:"disable_hook"`
	IncludeCRDs      bool     `option:"include_crds"`
	InsecureRegistry bool     `option:"insecure_registry"`
	KubeVersion      string   `option:"kube_version"`
	OutputDir        string   `option:"output_dir"`
	PlainHTTP        bool     `option:"plain_http"`
	ReleaseName      string   `option:"release_name"`
	ReleaseNamespace string   `option:"release_namespace"`
	ShowOnly         []string `option:"show_only"`
	UpdateRepoCache  bool     `option:"update_repo_cache"`
	Validate         bool     `option:"validate"`
}

func runHelmTemplate(ctx context.Context, t *task, o *helmTemplateOptions) (ansible.Result, error) {
	if result, err := o.check(ctx, t); err != nil {
		return result, err
	}
	if given, _ := t.Args.(map[string]any); !o.Validate && (given["kubeconfig"] != nil || given["context"] != nil || given["host"] != nil) {
		notice.Warn(ctx, "kubeconfig, context and host have no effect without validate: true.")
	}
	values, err := o.values(t)
	if err != nil {
		return nil, err
	}
	stdout := ""
	merged, err := values.Merge(ctx)
	if err == nil && !t.CheckMode {
		stdout, err = o.render(ctx, t, merged)
	}
	if err != nil {
		return t.helmFailure(o.command(), err)
	}
	result := t.helmResult(o.command(), stdout, "")
	result["changed"] = true
	result["rc"] = 0
	return result, nil
}

func (o *helmTemplateOptions) render(ctx context.Context, t *task, values map[string]any) (stdout string, err error) {
	template := helm.Template{
		Name: cmp.Or(o.ReleaseName, "release-name"), Namespace: o.ReleaseNamespace, Values: values,
		KubeVersion: o.KubeVersion, APIVersions: o.APIVersions,
		IncludeCRDs: o.IncludeCRDs, DisableHooks: o.DisableHook, ShowOnly: o.ShowOnly, OutputDir: o.OutputDir,
	}
	if template.Namespace == "" {
		template.Namespace = helm.DefaultNamespace()
	}
	template.Chart, err = charts.Open(ctx, charts.Source{
		Ref: o.ChartRef, RepoURL: o.ChartRepoURL, Version: o.ChartVersion, UpdateRepoCache: o.UpdateRepoCache,
		DependencyUpdate: o.DependencyUpdate, OnlyIfMissing: true,
		InsecureSkipTLSVerify: o.InsecureRegistry, PlainHTTP: o.PlainHTTP, Timeout: o.downloadTimeout(),
	})
	if err != nil {
		return "", err
	}
	var session *helm.Session
	if o.Validate {
		session, err = t.openHelm(ctx, o.helmClusterOptions, template.Namespace)
		if err != nil {
			return "", err
		}
	}
	return template.Run(ctx, session)
}
