package module

import (
	"context"
	"errors"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/helm/repos"
)

func init() {
	register("helm_registry_auth", ansible.Rules{RequiredTogether: [][]string{{"username", "password"}}}, runHelmRegistryAuth)
}

const registryLoginLimit = time.Minute

type helmRegistryAuthOptions struct {
	helmProgramOptions

	CAFile    string `option:"ca_file"`
	CertFile  string `option:"cert_file"`
	Host      string `option:"host"`
	Insecure  bool   `option:"insecure"`
	KeyFile   string `option:"key_file"`
	Password  string `option:"password" secret:"true"`
	PlainHTTP bool   `option:"plain_http"`
	State     string `option:"state"`
	Username  string `option:"username"`
}

func runHelmRegistryAuth(ctx context.Context, t *task, o *helmRegistryAuthOptions) (ansible.Result, error) {
	if err := o.check(ctx); err != nil {
		return nil, err
	}
	host, err := repos.RegistryHost(o.Host)
	if err != nil {
		return nil, err
	}
	registry := repos.Registry{
		Host: host, CAFile: o.CAFile, CertFile: o.CertFile, KeyFile: o.KeyFile,
		Insecure: o.Insecure, PlainHTTP: o.PlainHTTP, DryRun: t.CheckMode, Timeout: registryLoginLimit,
	}
	var before, after repos.Login
	words, said := []string{"registry", "logout", host}, "Removing login credentials for "+host+"\n"
	switch {
	case o.State == "absent":
		before, err = registry.LogOut(ctx)
	case o.Username == "" || o.Password == "":
		return nil, errors.New("a login needs username and password; a registry that is open to all needs no login")
	default:
		words, said = o.loginWords(host), "Login Succeeded\n"
		after = repos.Login{Username: o.Username, Password: o.Password}
		before, err = registry.LogIn(ctx, after)
	}
	if err != nil {
		return t.helmFailure(words, err)
	}

	if t.CheckMode {
		said = ""
	}
	result := helmResult(words, "", said) // Playbooks look where Helm 3 prints it.
	result["changed"] = before != after
	if t.Diff && before != after {
		shown := [2]map[string]any{{}, {}}
		for side, login := range []repos.Login{before, after} {
			if login != (repos.Login{}) {
				shown[side]["username"] = login.Username
			}
		}
		result["diff"] = loginDiff(shown, [2]string{before.Password, after.Password}).Titled("Helm login for " + host)
	}
	return result, nil
}

func (o *helmRegistryAuthOptions) loginWords(host string) []string {
	words := []string{"registry", "login", host, "--username=" + o.Username, "--password-stdin"}
	if o.Insecure {
		words = append(words, "--insecure")
	}
	if o.PlainHTTP {
		words = append(words, "--plain-http")
	}
	for _, file := range [][2]string{{"--key-file=", o.KeyFile}, {"--cert-file=", o.CertFile}, {"--ca-file=", o.CAFile}} {
		if file[1] != "" {
			words = append(words, file[0]+file[1])
		}
	}
	return words
}
