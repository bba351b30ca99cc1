package helm

import (
	"cmp"
	"context"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm"
	"kubeplay/internal/helm/charts"
	"kubeplay/internal/helm/helmcli"
	"kubeplay/internal/task"
)

// helmTemplateModule has no empty-value rules, because it writes to no cluster.
var helmTemplateModule = task.NewModule("helm_template", ansible.Rules{}, runHelmTemplate)

type helmTemplateOptions struct {
	binaryOptions
	clusterOptions
	valuesOptions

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

// runHelmTemplate renders a chart without installing it. As in kubernetes.core, it always reports a change.
// In check mode it only reads the values, except in a plan, whose later tasks may apply the output.
func runHelmTemplate(ctx context.Context, t *task.Task, o *helmTemplateOptions) (ansible.Result, error) {
	if result, err := o.checkBinaryPath(ctx); err != nil {
		return result, err
	}
	namesCluster := !t.ArgIsUnset("kubeconfig") || !t.ArgIsUnset("context") || !t.ArgIsUnset("host")
	if !o.Validate && namesCluster {
		notice.Warn(ctx, "kubeconfig, context and host have no effect without validate: true.")
	}
	values, err := o.values(t)
	if err != nil {
		return nil, err
	}
	stdout := ""
	merged, err := values.Merge(ctx)
	switch {
	case err != nil:
	case !t.CheckMode || t.Plan && o.OutputDir == "":
		stdout, err = o.render(ctx, t, merged)
	case t.Plan:
		notice.Unknown(ctx, "The chart's manifests would be written to %s, where later tasks do not find them yet.", o.OutputDir)
	}
	if err != nil {
		return o.failure(t, o.command(), err)
	}
	result := o.commandResult(o.command(), stdout, "")
	result["changed"] = true
	result["rc"] = 0
	return result, nil
}

// render opens the chart and returns its manifests, or with output_dir writes them there. It connects to the cluster only with validate.
// Opening the chart may download it, and update its dependencies and the repositories' indexes.
func (o *helmTemplateOptions) render(ctx context.Context, t *task.Task, values map[string]any) (stdout string, err error) {
	template := helm.Template{
		Name:         cmp.Or(o.ReleaseName, "release-name"),
		Namespace:    o.ReleaseNamespace,
		Values:       values,
		KubeVersion:  o.KubeVersion,
		APIVersions:  o.APIVersions,
		IncludeCRDs:  o.IncludeCRDs,
		DisableHooks: o.DisableHook,
		ShowOnly:     o.ShowOnly,
		OutputDir:    o.OutputDir,
	}
	if template.Namespace == "" {
		template.Namespace = helm.DefaultNamespace()
	}
	template.Chart, err = charts.Open(ctx, charts.Source{
		Ref:                   o.ChartRef,
		RepoURL:               o.ChartRepoURL,
		Version:               o.ChartVersion,
		UpdateRepoCache:       o.UpdateRepoCache,
		DependencyUpdate:      o.DependencyUpdate,
		OnlyIfMissing:         true,
		DryRun:                t.CheckMode,
		InsecureSkipTLSVerify: o.InsecureRegistry,
		PlainHTTP:             o.PlainHTTP,
		Timeout:               o.downloadTimeout(),
		Facts:                 t,
	})
	if err != nil {
		return "", err
	}
	if !o.Validate {
		return template.Run(ctx, nil)
	}
	session, err := o.openNamespace(ctx, t, template.Namespace)
	if err != nil {
		return "", err
	}
	output, err := template.Run(ctx, session)
	return output, session.Explain(ctx, err)
}

// command returns the helm command that would render the chart. It shows no values, since they may hold secrets.
func (o *helmTemplateOptions) command() *helmcli.Command {
	return helmcli.NewCommand("template", o.ReleaseName, o.ChartRef).
		Flag("--dependency-update", o.DependencyUpdate).JoinedOption("--version", o.ChartVersion).JoinedOption("--repo", o.ChartRepoURL).
		JoinedOption("--output-dir", o.OutputDir).Flag("--no-hooks", o.DisableHook).Flag("--insecure-skip-tls-verify", o.InsecureRegistry).
		Flag("--plain-http", o.PlainHTTP).Flag("--include-crds", o.IncludeCRDs).
		SpacedOption("-s", o.ShowOnly...).SpacedOption("-n", o.ReleaseNamespace).
		SpacedOption("--api-versions", o.APIVersions...).JoinedOption("--kube-version", o.KubeVersion).Flag("--validate", o.Validate)
}
