package module

import (
	"cmp"
	"fmt"

	"kubeplay/internal/helm/program"
)

// These are the helm commands that would do what a task does. They show no value, since values hold secrets.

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

func (o *helmTemplateOptions) command() *program.Command {
	return program.NewCommand("template", o.ReleaseName, o.ChartRef).
		Flag("--dependency-update", o.DependencyUpdate).Joined("--version", o.ChartVersion).Joined("--repo", o.ChartRepoURL).
		Joined("--output-dir", o.OutputDir).Flag("--no-hooks", o.DisableHook).Flag("--insecure-skip-tls-verify", o.InsecureRegistry).
		Flag("--plain-http", o.PlainHTTP).Flag("--include-crds", o.IncludeCRDs).Spaced("-s", o.ShowOnly...).Spaced("-n", o.ReleaseNamespace).
		Spaced("--api-versions", o.APIVersions...).Joined("--kube-version", o.KubeVersion).Flag("--validate", o.Validate)
}

func (o *helmRepositoryOptions) addCommand() *program.Command {
	return program.NewCommand("repo add", o.Name, *o.URL).Option("--username", o.Username, "--username="+o.Username, "--password", "***").
		Flag("--pass-credentials", o.PassCredentials).Flag("--force-update", o.Force).Flag("--insecure-skip-tls-verify", o.InsecureSkipTLSVerify)
}

func (o *helmRegistryAuthOptions) loginCommand(host string) *program.Command {
	return program.NewCommand("registry login", host).Joined("--username", o.Username).Flag("--password-stdin", true).
		Flag("--insecure", o.Insecure).Flag("--plain-http", o.PlainHTTP).
		Joined("--key-file", o.KeyFile).Joined("--cert-file", o.CertFile).Joined("--ca-file", o.CAFile)
}
