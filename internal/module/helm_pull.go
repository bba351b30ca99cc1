package module

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/helm/program"
	"kubeplay/internal/notice"
	"kubeplay/internal/redact"
)

func init() {
	register("helm_pull", ansible.Rules{
		MutuallyExclusive: [][]string{{"chart_version", "chart_devel"}},
		RequiredTogether:  [][]string{{"repo_username", "repo_password"}},
	}, runHelmPull)
}

type helmPullOptions struct {
	helmProgramOptions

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

func runHelmPull(ctx context.Context, t *task, o *helmPullOptions) (ansible.Result, error) {
	if err := o.check(ctx); err != nil {
		return nil, err
	}
	if o.VerifyChartKeyring != "" && !o.VerifyChart {
		notice.Warn(ctx, "verify_chart_keyring has no effect without verify_chart: the chart is not verified.")
	}
	call := o.call(t)
	if err := redact.Check(o.RepoURL); err != nil {
		return t.helmFailure(call.shown, err)
	}
	pull := program.Pull{
		Ref: o.ChartRef, Version: o.ChartVersion, Destination: o.Destination,
		Untar: o.UntarChart, Provenance: o.Provenance, Force: o.Force,
	}
	present := !o.Force && pull.Present()
	result, changed := call.result(program.Output{}), !present
	// That a chart is there does not show that it was ever verified.
	if !t.CheckMode && (!present || o.VerifyChart) {
		var differed bool
		var err error
		if result, differed, err = fetchChart(ctx, call, pull); err != nil {
			return result, err
		}
		changed = changed || differed
	}
	result["changed"] = changed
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

func fetchChart(ctx context.Context, call *helmCall, pull program.Pull) (result ansible.Result, differed bool, err error) {
	var staging string
	if err = os.MkdirAll(pull.Destination, 0o755); err == nil {
		staging, err = os.MkdirTemp(pull.Destination, ".pull-")
	}
	if err != nil {
		result, err = call.task.helmFailure(call.shown, fmt.Errorf("destination must be a folder that can be written: %w", err))
		return result, false, err
	}
	defer os.RemoveAll(staging)
	staging = filepath.Clean(staging)
	call.option("--destination", staging)
	if result, err = call.run(ctx, staging, pull.Destination); err != nil {
		return result, false, err
	}
	if differed, err = pull.Place(staging); err != nil {
		result, err = call.task.helmFailure(call.shown, err)
		result["changed"] = differed
	}
	return result, differed, err
}

func (o *helmPullOptions) call(t *task) *helmCall {
	call := t.newHelmCall("pull", o.ChartRef)
	call.spaced("--version", o.ChartVersion)
	call.spaced("--keyring", o.VerifyChartKeyring)
	call.option("--repo", o.RepoURL, "--repo", redact.URL(o.RepoURL))
	call.spaced("--username", o.RepoUsername)
	call.option("--password", o.RepoPassword, "--password", "***")
	call.shown = append(call.shown, "--destination", o.Destination)
	call.spaced("--ca-file", o.ChartCACert)
	call.spaced("--cert-file", o.ChartSSLCertFile)
	call.spaced("--key-file", o.ChartSSLKeyFile)
	call.flag("--verify", o.VerifyChart)
	call.flag("--prov", o.Provenance)
	call.flag("--pass-credentials", o.PassCredentials)
	call.flag("--insecure-skip-tls-verify", o.SkipTLSCertsCheck)
	call.flag("--devel", o.ChartDevel)
	call.flag("--untar", o.UntarChart)
	call.flag("--plain-http", o.PlainHTTP)
	return call
}
