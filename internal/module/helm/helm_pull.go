package helm

import (
	"context"
	"fmt"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm/helmcli"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
)

var helmPullModule = task.NewModule("helm_pull", ansible.Rules{
	MutuallyExclusive: [][]string{{"chart_version", "chart_devel"}},
	RequiredTogether:  [][]string{{"repo_username", "repo_password"}},
}, runHelmPull)

type helmPullOptions struct {
	binaryOptions

	ChartCACert        string `option:"chart_ca_cert"`
	ChartDevel         bool   `option:"chart_devel"`
	ChartRef           string `option:"chart_ref"`
	ChartSSLCertFile   string `option:"chart_ssl_cert_file"`
	ChartSSLKeyFile    string `option:"chart_ssl_key_file"`
	ChartVersion       string `option:"chart_version"`
	Destination        string `option:"destination"`
	Force              bool   `option:"force"`
	PassCredentials    bool   `option:"pass_credentials"`
	PlainHTTP          bool   `option:"plain_http"`
	Provenance         bool   `option:"provenance"`
	RepoPassword       string `option:"repo_password" secret:"true"`
	RepoURL            string `option:"repo_url"`
	RepoUsername       string `option:"repo_username"`
	SkipTLSCertsCheck  bool   `option:"skip_tls_certs_check"`
	UntarChart         bool   `option:"untar_chart"`
	VerifyChart        bool   `option:"verify_chart"`
	VerifyChartKeyring string `option:"verify_chart_keyring"`
}

// runHelmPull downloads a chart into a directory, unless that version is already there.
func runHelmPull(ctx context.Context, t *task.Task, o *helmPullOptions) (ansible.Result, error) {
	if result, err := o.checkBinaryPath(ctx); err != nil {
		return result, err
	}
	if o.VerifyChartKeyring != "" && !o.VerifyChart {
		notice.Warn(ctx, "verify_chart_keyring has no effect without verify_chart: the chart is not verified.")
	}
	command := o.command()
	if err := redact.CheckURL(o.RepoURL); err != nil {
		return o.failure(t, command, err)
	}
	pull := helmcli.Pull{
		Ref:         o.ChartRef,
		Version:     o.ChartVersion,
		Destination: o.Destination,
		Untar:       o.UntarChart,
		Provenance:  o.Provenance,
		Force:       o.Force,
		Verify:      o.VerifyChart,
		DryRun:      t.CheckMode,
	}
	output, changed, err := pull.Run(ctx, command)
	result := o.outputResult(t, command, output).With("changed", changed)
	if err != nil {
		return result, helmcli.FailureWithMessage(output, "Failure when executing Helm command.")
	}
	if !changed {
		name := o.ChartRef
		if strings.Contains(name, "://") {
			name = pull.Name()
		}
		result["command"] = ""
		result["msg"] = fmt.Sprintf("Chart %s version %s already exists in destination directory", name, o.ChartVersion)
	}
	return result, nil
}

// command returns the `helm pull` command to run. The task's result shows it with the password hidden.
func (o *helmPullOptions) command() *helmcli.Command {
	return helmcli.NewCommand("pull", o.ChartRef).
		SpacedOption("--version", o.ChartVersion).SpacedOption("--keyring", o.VerifyChartKeyring).SpacedOption("--repo", o.RepoURL).
		SpacedOption("--username", o.RepoUsername).Option("--password", o.RepoPassword, "--password", "***").
		SpacedOption("--destination", o.Destination).
		SpacedOption("--ca-file", o.ChartCACert).SpacedOption("--cert-file", o.ChartSSLCertFile).
		SpacedOption("--key-file", o.ChartSSLKeyFile).
		Flag("--verify", o.VerifyChart).Flag("--prov", o.Provenance).Flag("--pass-credentials", o.PassCredentials).
		Flag("--insecure-skip-tls-verify", o.SkipTLSCertsCheck).Flag("--devel", o.ChartDevel).Flag("--untar", o.UntarChart).
		Flag("--plain-http", o.PlainHTTP)
}
