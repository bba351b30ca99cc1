package helm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm/helmcli"
	"kubeplay/internal/helm/repos"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
)

// helmRepositoryModule has no empty-value rules, because it accepts the cluster options but reaches no cluster.
var helmRepositoryModule = task.NewModule("helm_repository", ansible.Rules{
	MutuallyExclusive: [][]string{{"context", "ca_cert"}, {"context", "validate_certs"}},
	RequiredTogether:  [][]string{{"repo_username", "repo_password"}},
	RequiredIf:        []ansible.RequiredIf{{Option: "repo_state", Is: "present", Needs: []string{"repo_url"}}},
}, runHelmRepository)

type helmRepositoryOptions struct {
	binaryOptions
	clusterOptions

	Force                 bool    `option:"force_update"`
	InsecureSkipTLSVerify bool    `option:"insecure_skip_tls_verify"`
	Name                  string  `option:"repo_name"`
	PassCredentials       bool    `option:"pass_credentials"`
	Password              string  `option:"repo_password" secret:"true"`
	State                 string  `option:"repo_state"`
	URL                   *string `option:"repo_url"`
	Username              string  `option:"repo_username"`
}

// runHelmRepository adds a chart repository to Helm's list, or removes it.
func runHelmRepository(ctx context.Context, t *task.Task, o *helmRepositoryOptions) (ansible.Result, error) {
	if result, err := o.checkBinaryPath(ctx); err != nil {
		return result, err
	}
	if o.RequestTimeout <= 0 {
		return nil, fmt.Errorf("request_timeout must be at least 1, got: %d", o.RequestTimeout)
	}
	result := ansible.Result{"repo_name": o.Name, "repo_url": nil}
	if o.URL != nil {
		result["repo_url"] = redact.URL(*o.URL)
	}

	list := repos.List{DryRun: t.CheckMode, Timeout: time.Duration(o.RequestTimeout) * time.Second, Facts: t}
	var change repos.Change
	var err error
	command := helmcli.NewCommand("repo rm", o.Name)
	action := "removed from"
	if o.State == "absent" {
		change, err = list.Remove(ctx, o.Name)
	} else {
		command = o.addCommand()
		action = "added to"
		if parsed, err := url.Parse(*o.URL); err != nil || parsed.Scheme == "" {
			return o.failure(t, command, notice.WithHint(errors.New("could not find protocol handler for: "),
				"repo_url must be a URL, such as https://charts.example.com."))
		}
		change, err = list.Add(ctx, repos.Entry{
			Name:                  o.Name,
			URL:                   *o.URL,
			Username:              o.Username,
			Password:              o.Password,
			PassCredentialsAll:    o.PassCredentials,
			InsecureSkipTLSVerify: o.InsecureSkipTLSVerify,
		}, o.Force)
	}
	if errors.Is(err, repos.ErrNameTaken) {
		return nil, notice.WithHint(fmt.Errorf("Repository already have a repository named %s", o.Name),
			"Its URL is %s. Set force_update to replace it.", redact.URL(change.Before.URL))
	}
	if err != nil {
		return o.failure(t, command, err)
	}

	stdout := ""
	rewritten := change.Changed() || o.Force && o.State == "present"
	if rewritten && !t.CheckMode {
		stdout = fmt.Sprintf("%q has been %s your repositories\n", o.Name, action)
	}
	before := describeRepository(change.Before)
	after := describeRepository(change.After)
	maps.Copy(result, resultOfLogin(t, change.Changed(), "Helm repository "+o.Name, before, after))
	maps.Copy(result, o.commandResult(command, stdout, ""))
	return result, nil
}

// describeRepository returns a repository's fields for resultOfLogin. They are empty for nil.
func describeRepository(entry *repos.Entry) map[string]any {
	if entry == nil {
		return map[string]any{}
	}
	return map[string]any{
		"url":                      redact.URL(entry.URL),
		"username":                 entry.Username,
		"password":                 entry.Password,
		"pass_credentials":         entry.PassCredentialsAll,
		"insecure_skip_tls_verify": entry.InsecureSkipTLSVerify,
		"ca_file":                  entry.CAFile,
		"cert_file":                entry.CertFile,
		"key_file":                 entry.KeyFile,
	}
}

// addCommand returns the helm command that would add the repository, with the password hidden.
func (o *helmRepositoryOptions) addCommand() *helmcli.Command {
	return helmcli.NewCommand("repo add", o.Name, *o.URL).
		Option("--username", o.Username, "--username="+o.Username, "--password", "***").
		Flag("--pass-credentials", o.PassCredentials).
		Flag("--force-update", o.Force).
		Flag("--insecure-skip-tls-verify", o.InsecureSkipTLSVerify)
}
