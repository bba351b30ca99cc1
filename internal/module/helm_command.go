package module

import (
	"cmp"
	"fmt"

	"kubeplay/internal/redact"
)

// commandLine is the helm command that would do what a task does. It shows no value, since values hold secrets.
type commandLine []string

func (c commandLine) flag(name string, set bool) commandLine {
	if set {
		return append(c, name)
	}
	return c
}

func (c commandLine) option(name, value string) commandLine {
	return c.flag(name+"="+value, value != "")
}

func (c commandLine) spaced(name string, values ...string) commandLine {
	for _, value := range values {
		c = c.flag(name, value != "").flag(value, value != "")
	}
	return c
}

func (o *helmOptions) deployWords() []string {
	c := commandLine{"upgrade", "-i"}
	if o.Replace {
		c = commandLine{"install", "--replace"}
	}
	c = c.option("--version", o.ChartVersion).option("--repo", redact.URL(o.ChartRepoURL)).
		flag("--reset-values", o.ResetValues && !o.Replace).flag("--reuse-values=True", o.ReuseValues).
		flag("--reset-then-reuse-values", o.ResetThenReuseValues).flag("--dependency-update", o.DependencyUpdate).
		flag("--wait", o.Wait).flag("--wait-for-jobs", o.WaitForJobs).flag("--atomic", o.Atomic).flag("--cleanup-on-fail", o.CleanupOnFail)
	if timeout := cmp.Or(o.Timeout, o.WaitTimeout); timeout != "" {
		c = append(c, "--timeout", timeout)
	}
	c = c.flag("--force", o.Force).flag("--force-conflicts", o.ForceConflicts).option("--server-side", o.ServerSide).
		flag("--no-hooks", o.DisableHook).flag("--create-namespace", o.CreateNamespace).flag("--skip-crds", o.SkipCRDs).
		flag("--insecure-skip-tls-verify", o.InsecureSkipTLSVerify).flag("--plain-http", o.PlainHTTP).
		flag("--take-ownership", o.TakeOwnership).flag("--skip-schema-validation", o.SkipSchemaValidation).
		option("--post-renderer", o.PostRenderer)
	if o.HistoryMax != nil {
		c = append(c, fmt.Sprint("--history-max=", *o.HistoryMax))
	}
	return append(c, o.Name, redact.URL(o.ChartRef))
}

func (o *helmOptions) uninstallWords() []string {
	return append(commandLine{"uninstall"}.flag("--keep-history", !o.Purge).flag("--wait", o.Wait).flag("--no-hooks", o.DisableHook), o.Name)
}

func (o *helmTemplateOptions) words() []string {
	return commandLine{"template"}.flag(o.ReleaseName, o.ReleaseName != "").flag(redact.URL(o.ChartRef), true).
		flag("--dependency-update", o.DependencyUpdate).option("--version", o.ChartVersion).option("--repo", redact.URL(o.ChartRepoURL)).
		option("--output-dir", o.OutputDir).flag("--no-hooks", o.DisableHook).flag("--insecure-skip-tls-verify", o.InsecureRegistry).
		flag("--plain-http", o.PlainHTTP).flag("--include-crds", o.IncludeCRDs).spaced("-s", o.ShowOnly...).spaced("-n", o.ReleaseNamespace).
		spaced("--api-versions", o.APIVersions...).option("--kube-version", o.KubeVersion).flag("--validate", o.Validate)
}
