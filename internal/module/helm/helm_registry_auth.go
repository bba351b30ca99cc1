package helm

import (
	"context"
	"errors"
	"maps"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/helm/program"
	"kubeplay/internal/helm/repos"
	"kubeplay/internal/task"
)

var helmRegistryAuthModule = task.NewModule("helm_registry_auth", ansible.Rules{
	RequiredTogether: [][]string{{"username", "password"}},
}, runHelmRegistryAuth)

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

func runHelmRegistryAuth(ctx context.Context, t *task.Task, o *helmRegistryAuthOptions) (ansible.Result, error) {
	if result, err := o.check(ctx); err != nil {
		return result, err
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
	command := program.NewCommand("registry logout", host)
	said := "Removing login credentials for " + host + "\n"
	switch {
	case o.State == "absent":
		before, err = registry.LogOut(ctx)
	case o.Username == "" || o.Password == "":
		return nil, errors.New("a login needs username and password; a registry that is open to all needs no login")
	default:
		command = o.loginCommand(host)
		said = "Login Succeeded\n"
		after = repos.Login{Username: o.Username, Password: o.Password}
		before, err = registry.LogIn(ctx, after)
	}
	if err != nil {
		return o.helmFailure(t, command, err)
	}

	if t.CheckMode {
		said = ""
	}
	describe := func(login repos.Login) map[string]any {
		return map[string]any{"username": login.Username, "password": login.Password}
	}
	result := resultOfLogin(t, before != after, "Helm login for "+host, describe(before), describe(after))
	maps.Copy(result, o.helmResult(command, "", said)) // Playbooks look where Helm 3 prints it.
	return result, nil
}

func (o *helmRegistryAuthOptions) loginCommand(host string) *program.Command {
	return program.NewCommand("registry login", host).Joined("--username", o.Username).Flag("--password-stdin", true).
		Flag("--insecure", o.Insecure).Flag("--plain-http", o.PlainHTTP).
		Joined("--key-file", o.KeyFile).Joined("--cert-file", o.CertFile).Joined("--ca-file", o.CAFile)
}
