package options

import (
	"os"

	"kubeplay/internal/ansible"
)

// A variable that turns out empty must never widen a write or move it to another target. Each module therefore has an
// ansible.EmptyRule for every option through which that could happen. This file has the rules and conditions that modules share.

// The effects of empty connection options, for Cluster and for Helm's modules.
const (
	effectKubeconfigCluster = "goes to the kubeconfig's cluster"
	effectCurrentContext    = "goes to the current context's cluster"
	effectDefaultKubeconfig = "reads the default kubeconfig"
	effectOtherCredentials  = "uses the kubeconfig's credentials"
)

// ClusterRules are the empty-value rules for the options in Cluster. A module lists them before its own.
var ClusterRules = []ansible.EmptyRule{
	{
		Options: []string{"host"},
		Effect:  effectKubeconfigCluster,
	},
	{
		Options: []string{"context"},
		Effect:  effectCurrentContext,
		When:    func(v ansible.Values) bool { return readsKubeconfig(v) && !usesInClusterConfig(v) },
	},
	{
		Options: []string{"context"},
		Effect:  "goes to its own pod's cluster",
		Outcome: ansible.FailIfAmbiguous,
		When:    func(v ansible.Values) bool { return readsKubeconfig(v) && usesInClusterConfig(v) },
	},
	{
		Options: []string{"kubeconfig"},
		Effect:  effectDefaultKubeconfig,
		Outcome: ansible.FailIfAmbiguous,
		When:    readsKubeconfig,
	},
	{
		Options:   []string{"kubeconfig"},
		Variables: []string{"KUBECONFIG"},
		Effect:    effectDefaultKubeconfig,
		When:      readsHomeKubeconfig,
	},
	{
		Options: []string{"api_key", "client_cert", "client_key", "username", "password"},
		Effect:  effectOtherCredentials,
		Outcome: ansible.FailIfStrict,
		When:    func(v ansible.Values) bool { return readsKubeconfig(v) && !v.Any("api_key") },
	},
	{
		Options: []string{"impersonate_user"},
		Effect:  "acts with the permissions of its own user",
		Outcome: ansible.FailIfStrict,
	},
}

// HelmClusterRules take the place of ClusterRules in Helm's modules, whose connection options are fewer and follow Helm's variables.
var HelmClusterRules = []ansible.EmptyRule{
	{
		Options: []string{"host"},
		Effect:  effectKubeconfigCluster,
		Outcome: ansible.FailIfAmbiguous,
	},
	{
		Options:   []string{"context"},
		Variables: []string{"HELM_KUBECONTEXT"},
		Effect:    effectCurrentContext,
		Outcome:   ansible.FailIfAmbiguous,
		When:      readsKubeconfig,
	},
	{
		Options:   []string{"kubeconfig"},
		Variables: []string{"KUBECONFIG"},
		Effect:    effectDefaultKubeconfig,
		Outcome:   ansible.FailIfAmbiguous,
		When:      readsKubeconfig,
	},
	{
		Options: []string{"api_key"},
		Effect:  effectOtherCredentials,
		Outcome: ansible.FailIfStrict,
	},
}

// NoneOf returns a condition that limits a rule to the tasks in which none of the options has a value.
func NoneOf(options ...string) func(ansible.Values) bool {
	return func(v ansible.Values) bool { return !v.Any(options...) }
}

// StateIs returns a condition that limits a rule to the tasks with the given state.
func StateIs(state string) func(ansible.Values) bool {
	return func(v ansible.Values) bool { return v["state"] == state }
}

// StateIsNot returns a condition that limits a rule to the tasks with any other state.
func StateIsNot(state string) func(ansible.Values) bool {
	return func(v ansible.Values) bool { return v["state"] != state }
}

// readsKubeconfig reports whether the task needs a kubeconfig. It does unless it gives both a server and complete credentials.
func readsKubeconfig(v ansible.Values) bool {
	hasCertificate := v.Any("client_cert") && v.Any("client_key")
	hasPassword := v.Any("username") && v.Any("password")
	hasCredentials := v.Any("api_key") || hasCertificate || hasPassword
	return !v.Any("host") || !hasCredentials
}

// usesInClusterConfig reports whether the task runs in a pod and names no kubeconfig or context, so that it gets that pod's cluster.
func usesInClusterConfig(v ansible.Values) bool {
	return os.Getenv("KUBERNETES_SERVICE_HOST") != "" && !v.Any("kubeconfig", "context")
}

// readsHomeKubeconfig reports whether the task falls back to ~/.kube/config, because neither an option nor a variable names a file.
// It is false if the option or K8S_AUTH_KUBECONFIG is set but empty, which another rule covers.
func readsHomeKubeconfig(v ansible.Values) bool {
	_, hasFallback := os.LookupEnv("K8S_AUTH_KUBECONFIG")
	isNamed := v["kubeconfig"] != nil || hasFallback || os.Getenv("KUBECONFIG") != ""
	return readsKubeconfig(v) && !usesInClusterConfig(v) && !isNamed
}
