package helm

import (
	"context"
	"errors"
	"maps"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/helm/helmcli"
	"kubeplay/internal/helm/repos"
	"kubeplay/internal/task"
)

var helmRegistryAuthModule = task.NewModule("helm_registry_auth", ansible.Rules{
	RequiredTogether: [][]string{{"username", "password"}},
}, runHelmRegistryAuth)

const registryLoginTimeout = time.Minute

type helmRegistryAuthOptions struct {
	binaryOptions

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

// runHelmRegistryAuth stores or removes the login for an OCI registry.
func runHelmRegistryAuth(ctx context.Context, t *task.Task, o *helmRegistryAuthOptions) (ansible.Result, error) {
	if result, err := o.checkBinaryPath(ctx); err != nil {
		return result, err
	}
	host, err := repos.RegistryHost(o.Host)
	if err != nil {
		return nil, err
	}
	registry := repos.Registry{
		Host:      host,
		CAFile:    o.CAFile,
		CertFile:  o.CertFile,
		KeyFile:   o.KeyFile,
		Insecure:  o.Insecure,
		PlainHTTP: o.PlainHTTP,
		DryRun:    t.CheckMode,
		Timeout:   registryLoginTimeout,
	}
	var before, after repos.Login
	command := helmcli.NewCommand("registry logout", host)
	stderr := "Removing login credentials for " + host + "\n"
	switch {
	case o.State == "absent":
		before, err = registry.LogOut(ctx)
	case o.Username == "" || o.Password == "":
		return nil, errors.New("a login needs username and password; a registry that is open to all needs no login")
	default:
		command = o.loginCommand(host)
		stderr = "Login Succeeded\n"
		after = repos.Login{Username: o.Username, Password: o.Password}
		before, err = registry.LogIn(ctx, after)
	}
	if err != nil {
		return o.failure(t, command, err)
	}

	if t.CheckMode {
		stderr = ""
	}
	describe := func(login repos.Login) map[string]any {
		return map[string]any{"username": login.Username, "password": login.Password}
	}
	result := resultOfLogin(t, before != after, "Helm login for "+host, describe(before), describe(after))
	// Helm 3 prints its message to stderr, so playbooks look for it there.
	maps.Copy(result, o.commandResult(command, "", stderr))
	return result, nil
}

// loginCommand returns the helm command that would do the login. It has no password.
func (o *helmRegistryAuthOptions) loginCommand(host string) *helmcli.Command {
	return helmcli.NewCommand("registry login", host).JoinedOption("--username", o.Username).Flag("--password-stdin", true).
		Flag("--insecure", o.Insecure).Flag("--plain-http", o.PlainHTTP).
		JoinedOption("--key-file", o.KeyFile).JoinedOption("--cert-file", o.CertFile).JoinedOption("--ca-file", o.CAFile)
}
