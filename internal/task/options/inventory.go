package options

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
)

// The inventory variables that choose a cluster.
const (
	kubeconfigVariable = "kubeplay_kubeconfig"
	contextVariable    = "kubeplay_context"
)

// ConnectWithInventory returns a client for the cluster that access names, once the host's variables have replaced what access
// took from the environment. It adds the secrets of an inline kubeconfig to the mask. An error in connecting starts with prefix.
func ConnectWithInventory(ctx context.Context, t *task.Task, access cluster.Options, mask *redact.Mask, prefix string) (
	*cluster.Client, error,
) {
	used, err := applyInventory(ctx, t, &access, mask)
	if err != nil {
		return nil, err
	}
	client, err := t.Connect(ctx, access)
	if err == nil {
		return client, nil
	}
	if len(used) > 0 && notice.HintOf(err) == "" {
		err = notice.WithHint(err, "The cluster is chosen by %s.", strings.Join(used, " and "))
	}
	return nil, fmt.Errorf("%s: %w", prefix, err)
}

// applyInventory sets the kubeconfig and the context that the task does not give, and returns the names of the variables that it used.
func applyInventory(ctx context.Context, t *task.Task, access *cluster.Options, mask *redact.Mask) (used []string, err error) {
	if !t.Inventory.IsSet() || (t.ArgHasValue("host") && access.SelfContained()) {
		return nil, nil
	}
	dropEnvironment(ctx, t, access)
	// All modules of a host must read its kubeconfig in the same way, or they could reach different clusters.
	access.LikeKubectl = false

	switch {
	case t.Gives("kubeconfig") && !access.NamesKubeconfig():
		return nil, emptyOptionError("kubeconfig")
	case t.Gives("context") && strings.TrimSpace(access.Context) == "":
		return nil, emptyOptionError("context")
	}
	if variable := t.Inventory.Kubeconfig; variable != nil && !t.Gives("kubeconfig") {
		if err := setKubeconfigFrom(variable, access, mask); err != nil {
			return nil, err
		}
		used = append(used, kubeconfigVariable)
		if t.Inventory.Context == nil && !t.Gives("context") {
			access.IgnoredContext = access.Context
			access.Context = ""
		}
	}
	if variable := t.Inventory.Context; variable != nil && !t.Gives("context") {
		access.Context, err = contextFrom(variable)
		used = append(used, contextVariable)
	}
	return used, err
}

// dropEnvironment removes the server, the credentials and the TLS settings that came from the environment, and warns of them.
// Proxies and impersonation stay, since they lead to no other cluster.
func dropEnvironment(ctx context.Context, t *task.Task, access *cluster.Options) {
	texts := map[string]*string{
		"host":        &access.Host,
		"api_key":     &access.APIKey,
		"username":    &access.Username,
		"password":    &access.Password,
		"client_cert": &access.ClientCert,
		"client_key":  &access.ClientKey,
		"ca_cert":     &access.CACert,
	}
	var dropped []string
	for _, option := range slices.Sorted(maps.Keys(texts)) {
		if t.IgnoresEnvironment(option) && *texts[option] != "" {
			*texts[option] = ""
			dropped = append(dropped, option)
		}
	}
	if t.IgnoresEnvironment("validate_certs") && access.ValidateCerts != nil && !*access.ValidateCerts {
		access.ValidateCerts = nil
		dropped = append(dropped, "validate_certs")
	}
	if !t.ArgHasValue("host") && access.TLSServerName != "" {
		access.TLSServerName = ""
		dropped = append(dropped, "the TLS server name")
	}
	if len(dropped) > 0 {
		notice.Warn(ctx, "The environment's settings for %s have no effect, since %s or %s is set.",
			strings.Join(dropped, ", "), kubeconfigVariable, contextVariable)
	}
}

// setKubeconfigFrom replaces the kubeconfig in access with the value of kubeplay_kubeconfig.
func setKubeconfigFrom(variable *task.Variable, access *cluster.Options, mask *redact.Mask) error {
	if variable.Error != "" {
		return errors.New(variable.Error)
	}
	access.KubeconfigPaths = nil
	access.KubeconfigInline = nil
	if err := SetKubeconfig(access, variable.Value.Any, mask); err != nil {
		return fmt.Errorf("%s is not valid: %w", kubeconfigVariable, err)
	}
	if !access.NamesKubeconfig() {
		return emptyVariableError(kubeconfigVariable, effectDefaultKubeconfig)
	}
	if items, _ := variable.Value.Any.([]any); slices.Contains(items, "") {
		return emptyVariableError("An item of "+kubeconfigVariable, "reads only the other files")
	}
	return nil
}

// contextFrom returns the value of kubeplay_context.
func contextFrom(variable *task.Variable) (string, error) {
	name, isText := variable.Value.Any.(string)
	switch {
	case variable.Error != "":
		return "", errors.New(variable.Error)
	case !isText && variable.Value.Any != nil:
		return "", fmt.Errorf("%s must be a string, the name of one context: quote a name that looks like a number", contextVariable)
	case strings.TrimSpace(name) == "":
		return "", emptyVariableError(contextVariable, effectCurrentContext)
	}
	return name, nil
}

// emptyVariableError returns the error for an empty or null variable. effect completes "the task ...".
func emptyVariableError(subject, effect string) error {
	return fmt.Errorf("%s is empty, which is rejected: the task %s without it. Give it a value, or set it to omit", subject, effect)
}

// emptyOptionError returns the error for an empty option that may have been meant to outrank the host's variables.
func emptyOptionError(option string) error {
	return fmt.Errorf("%s is empty, and %s or %s is set, so the task may not reach the cluster that you mean. "+
		"Give it a value, or leave it out with omit", option, kubeconfigVariable, contextVariable)
}
