package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
)

// These flags tune the kubectl and oc commands themselves, so they are accepted and have no effect. A switch takes no value.
var (
	ignoredFlags    = []string{"cache-dir", "kuberc", "log-flush-frequency", "loglevel", "profile", "profile-output", "vmodule"}
	ignoredSwitches = []string{"disable-compression", "match-server-version", "warnings-as-errors"}
)

// ApplyKubectlFlags parses words as kubectl's global flags, and overrides access and namespace with them.
// No error quotes a value, since any may be a credential.
func ApplyKubectlFlags(ctx context.Context, words []string, access *cluster.Options, namespace *string) error {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	for name, value := range map[string]*string{
		"as":                    &access.ImpersonateUser,
		"as-uid":                &access.ImpersonateUID,
		"certificate-authority": &access.CACert,
		"client-certificate":    &access.ClientCert,
		"client-key":            &access.ClientKey,
		"cluster":               &access.ClusterName,
		"context":               &access.Context,
		"user":                  &access.UserName,
		"tls-server-name":       &access.TLSServerName,
		"token":                 &access.APIKey,
		"username":              &access.Username,
		"password":              &access.Password,
	} {
		flags.StringVar(value, name, *value, "")
	}
	flags.StringVarP(&access.Host, "server", "s", access.Host, "")
	flags.StringVarP(namespace, "namespace", "n", *namespace, "")
	flags.StringArrayVar(&access.ImpersonateGroups, "as-group", access.ImpersonateGroups, "")
	kubeconfig := flags.String("kubeconfig", "", "")
	timeout := flags.String("request-timeout", "0", "")
	insecure := flags.Bool("insecure-skip-tls-verify", false, "")
	flags.AddFlagSet(ignoredFlagSet())

	if err := flags.Parse(words); err != nil {
		return describeFlagError(err)
	}
	if flags.NArg() > 0 {
		return errors.New("one of its words is neither a flag nor a flag's value; write a switch as --flag=false")
	}
	ignoredFlagSet().VisitAll(func(flag *pflag.Flag) {
		if flags.Changed(flag.Name) {
			notice.Warn(ctx, "--%s in extra_args has no effect, since kubeplay does not run kubectl.", flag.Name)
		}
	})
	if *kubeconfig != "" {
		access.KubeconfigPaths = []string{*kubeconfig}
		access.KubeconfigInline = nil
	}
	if flags.Changed("insecure-skip-tls-verify") {
		validate := !*insecure
		access.ValidateCerts = &validate
	}
	var err error
	access.RequestTimeout, err = clientcmd.ParseTimeout(*timeout)
	if err != nil || access.RequestTimeout < 0 {
		return errors.New("--request-timeout must be a time, such as 30s or 2m")
	}
	return nil
}

// ignoredFlagSet returns the flags that are accepted with a warning, and have no effect.
func ignoredFlagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringP("v", "v", "", "")
	for _, name := range ignoredFlags {
		flags.String(name, "", "")
	}
	for _, name := range ignoredSwitches {
		flags.Bool(name, false, "")
	}
	return flags
}

// describeFlagError rewords an error of pflag so that it names the flag, but never quotes a value.
func describeFlagError(err error) error {
	var (
		unknown  *pflag.NotExistError
		noValue  *pflag.ValueRequiredError
		badValue *pflag.InvalidValueError
	)
	const notGlobal = "is not one of kubectl's global flags, which `kubectl options` lists"
	switch {
	case errors.As(err, &unknown) && unknown.GetSpecifiedShortnames() != "":
		return fmt.Errorf("-%s %s", unknown.GetSpecifiedName(), notGlobal)
	case errors.As(err, &unknown):
		// A flag and its value may have been quoted as one word.
		name, _, _ := strings.Cut(unknown.GetSpecifiedName(), " ")
		if name != unknown.GetSpecifiedName() {
			return fmt.Errorf("--%s is quoted as one word with what follows it", name)
		}
		return fmt.Errorf("--%s %s", name, notGlobal)
	case errors.Is(err, pflag.ErrHelp):
		return errors.New("--help " + notGlobal)
	case errors.As(err, &noValue):
		return fmt.Errorf("--%s needs a value", noValue.GetFlag().Name)
	case errors.As(err, &badValue):
		return fmt.Errorf("--%s must be true or false", badValue.GetFlag().Name)
	}
	return errors.New("a flag is not written as --name=value, --name value or -n value")
}
