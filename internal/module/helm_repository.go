package module

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/helm/repos"
	"kubeplay/internal/redact"
)

func init() {
	register("helm_repository", ansible.Rules{
		MutuallyExclusive: [][]string{{"context", "ca_cert"}, {"context", "validate_certs"}},
		RequiredTogether:  [][]string{{"repo_username", "repo_password"}},
		RequiredIf:        []ansible.RequiredIf{{Option: "repo_state", Is: "present", Needs: []string{"repo_url"}}},
	}, runHelmRepository)
}

type helmRepositoryOptions struct {
	helmProgramOptions
	helmClusterOptions

	Force                 bool    `option:"force_update"`
	InsecureSkipTLSVerify bool    `option:"insecure_skip_tls_verify"`
	Name                  string  `option:"repo_name"`
	PassCredentials       bool    `option:"pass_credentials"`
	Password              string  `option:"repo_password" secret:"true"`
	State                 string  `option:"repo_state"`
	URL                   *string `option:"repo_url"`
	Username              string  `option:"repo_username"`
}

func runHelmRepository(ctx context.Context, t *task, o *helmRepositoryOptions) (ansible.Result, error) {
	if err := o.check(ctx); err != nil {
		return nil, err
	}
	if o.RequestTimeout <= 0 {
		return nil, fmt.Errorf("request_timeout must be at least 1, got: %d", o.RequestTimeout)
	}
	result := ansible.Result{"repo_name": o.Name, "repo_url": nil}
	if o.URL != nil {
		result["repo_url"] = redact.URL(*o.URL)
	}

	list := repos.List{DryRun: t.CheckMode, Timeout: time.Duration(o.RequestTimeout) * time.Second}
	var change repos.Change
	var err error
	words, done := []string{"repo", "rm", o.Name}, "removed from"
	if o.State == "absent" {
		change, err = list.Remove(ctx, o.Name)
	} else {
		if parsed, err := url.Parse(*o.URL); err != nil || parsed.Scheme == "" {
			return nil, errors.New("repo_url must be a URL, such as https://charts.example.com")
		}
		words, done = o.addWords(), "added to"
		change, err = list.Add(ctx, repos.Entry{
			Name: o.Name, URL: *o.URL, Username: o.Username, Password: o.Password,
			PassCredentialsAll: o.PassCredentials, InsecureSkipTLSVerify: o.InsecureSkipTLSVerify,
		}, o.Force)
	}
	if errors.Is(err, repos.ErrNameTaken) {
		return nil, fmt.Errorf("Repository already have a repository named %s, with the URL %s. Set force_update to replace it.",
			o.Name, redact.URL(change.Before.URL))
	} else if err != nil {
		return t.helmFailure(words, err)
	}

	stdout := ""
	if (change.Changed() || (o.Force && o.State == "present")) && !t.CheckMode {
		stdout = fmt.Sprintf("%q has been %s your repositories\n", o.Name, done)
	}
	maps.Copy(result, helmResult(words, stdout, ""))
	result["changed"] = change.Changed()
	if t.Diff && change.Changed() {
		result["diff"] = repositoryDiff(change).Titled("Helm repository " + o.Name)
	}
	return result, nil
}

func (o *helmRepositoryOptions) addWords() []string {
	words := []string{"repo", "add", o.Name, redact.URL(*o.URL)}
	if o.Username != "" {
		words = append(words, "--username="+o.Username, "--password", "***")
	}
	if o.PassCredentials {
		words = append(words, "--pass-credentials")
	}
	if o.Force {
		words = append(words, "--force-update")
	}
	if o.InsecureSkipTLSVerify {
		words = append(words, "--insecure-skip-tls-verify")
	}
	return words
}

func repositoryDiff(change repos.Change) ansible.Diff {
	var shown [2]map[string]any
	var passwords [2]string
	for side, entry := range []*repos.Entry{change.Before, change.After} {
		shown[side] = map[string]any{}
		if entry != nil {
			passwords[side] = entry.Password
			shown[side] = map[string]any{
				"url": redact.URL(entry.URL), "username": entry.Username,
				"pass_credentials": entry.PassCredentialsAll, "insecure_skip_tls_verify": entry.InsecureSkipTLSVerify,
				"ca_file": entry.CAFile, "cert_file": entry.CertFile, "key_file": entry.KeyFile,
			}
			maps.DeleteFunc(shown[side], func(_ string, value any) bool { return value == "" || value == false })
		}
	}
	return loginDiff(shown, passwords)
}

// loginDiff compares a before and an after, and shows of their passwords only that they differ.
func loginDiff(shown [2]map[string]any, passwords [2]string) ansible.Diff {
	for side, label := range []string{"*** (before)", "*** (after)"} {
		if passwords[side] != "" && passwords[0] != passwords[1] {
			shown[side]["password"] = label
		}
	}
	return ansible.ObjectDiff(shown[0], shown[1])
}
