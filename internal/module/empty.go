package module

import (
	"os"
	"reflect"
	"slices"

	"kubeplay/internal/ansible"
)

// A variable that came out empty must never widen a write or move it. These rules name each option through which it could.

func options(names ...string) []string { return names }

// unless limits a rule to the tasks that give none of these options.
func unless(names ...string) func(ansible.Values) bool {
	return func(v ansible.Values) bool { return !v.Any(names...) }
}

// readsKubeconfig is false where the task names a server with its credentials.
func readsKubeconfig(v ansible.Values) bool {
	return !v.Any("host") || !v.Any("api_key") && (!v.Any("client_cert") || !v.Any("client_key")) && (!v.Any("username") || !v.Any("password"))
}

// usesOwnPod is true where the task, unless it names a cluster, gets that of the pod in which it runs.
func usesOwnPod(v ansible.Values) bool {
	return os.Getenv("KUBERNETES_SERVICE_HOST") != "" && !v.Any("kubeconfig", "context")
}

const (
	currentCluster    = "goes to the current context's cluster"
	defaultKubeconfig = "reads the default kubeconfig"
	otherCredentials  = "uses the kubeconfig's credentials"
)

var emptyClusterRules = []ansible.EmptyRule{
	{Options: options("host"), Effect: "goes to the kubeconfig's cluster", Refuse: true},
	{Options: options("context"), Effect: currentCluster, Refuse: true, When: func(v ansible.Values) bool { return readsKubeconfig(v) && !usesOwnPod(v) }},
	{Options: options("context"), Effect: "goes to its own pod's cluster", When: func(v ansible.Values) bool { return readsKubeconfig(v) && usesOwnPod(v) }},
	{Options: options("kubeconfig"), Effect: defaultKubeconfig, When: readsKubeconfig},
	{Options: options("kubeconfig"), Variables: options("KUBECONFIG"), Effect: defaultKubeconfig, Refuse: true, When: func(v ansible.Values) bool {
		return readsKubeconfig(v) && !usesOwnPod(v) && v["kubeconfig"] == nil && os.Getenv("KUBECONFIG") == "" && !isSet("K8S_AUTH_KUBECONFIG")
	}},
	{Options: options("api_key", "client_cert", "client_key", "username", "password"), Effect: otherCredentials, When: func(v ansible.Values) bool {
		return readsKubeconfig(v) && !v.Any("api_key")
	}},
	{Options: options("impersonate_user"), Effect: "acts with the rights of its own user"},
}

var emptyHelmClusterRules = []ansible.EmptyRule{
	{Options: options("host"), Effect: "goes to the kubeconfig's cluster"},
	{Options: options("context"), Variables: options("HELM_KUBECONTEXT"), Effect: currentCluster, When: readsKubeconfig},
	{Options: options("kubeconfig"), Variables: options("KUBECONFIG"), Effect: defaultKubeconfig, When: readsKubeconfig},
	{Options: options("api_key"), Effect: otherCredentials},
}

func isSet(variable string) bool {
	_, set := os.LookupEnv(variable)
	return set
}

var emptyK8sRules = []ansible.EmptyRule{
	{Options: options("name", "src"), Effect: "deletes every object of its kind", Refuse: true, Null: true, When: func(v ansible.Values) bool {
		return deletesUnnamed(v) && v.Any("delete_all") && !v.Any("label_selectors")
	}},
	{Options: options("resource_definition", "template"), Effect: "deletes every object of its kind", Null: true, When: func(v ansible.Values) bool {
		return deletesUnnamed(v) && v.Any("delete_all") && !v.Any("label_selectors") && v["resource_definition"] == nil && v["template"] == nil
	}},
	{Options: options("label_selectors"), Effect: "deletes objects that a selector would spare", Null: true, When: func(v ansible.Values) bool {
		return v["state"] == "absent" && !v.Any("name") && v.Any("delete_all", "label_selectors")
	}},
	{Options: options("label_selectors"), Effect: "writes definitions that a selector would leave out", When: func(v ansible.Values) bool { return v["state"] != "absent" }},
	{Options: options("resource_definition", "src"), Effect: "strips the object of all but its name", When: func(v ansible.Values) bool {
		return v["state"] != "absent" && v.Any("force", "apply") && v.Any("name")
	}},
}

func deletesUnnamed(v ansible.Values) bool {
	return v["state"] == "absent" && !v.Any("name", "resource_definition", "src", "template")
}

// emptyRules are those of each module's own options.
var emptyRules = map[string][]ansible.EmptyRule{
	"k8s":     emptyK8sRules,
	"okd_k8s": emptyK8sRules,
	"k8s_scale": {
		{Options: options("name", "resource_definition", "src"), Effect: "scales a whole namespace", Refuse: true, Null: true, When: unless("name", "resource_definition", "src", "label_selectors")},
		{Options: options("label_selectors"), Effect: "scales objects that a selector would spare", Null: true, When: unless("name")},
		{Options: options("namespace"), Effect: "scales in every namespace", Null: true, When: func(v ansible.Values) bool { return v.Any("label_selectors") && !v.Any("name") }},
		{Options: options("resource_version"), Effect: "scales whatever version there is"},
	},
	"k8s_rollback": {
		{Options: options("name"), Effect: "rolls back a whole namespace", Refuse: true, Null: true, When: unless("label_selectors", "field_selectors")},
		{Options: options("label_selectors", "field_selectors"), Effect: "rolls back objects that a selector would spare", When: unless("name")},
		{Options: options("namespace"), Effect: "rolls back in every namespace", Null: true, When: unless("name")},
	},
	"k8s_rollout": {
		{Options: options("label_selectors"), Effect: "acts on objects that a selector would spare", When: func(v ansible.Values) bool { return v.Any("label_selectors") && !v.Any("name") }},
	},
	"k8s_drain": {
		{Options: options("pod_selectors"), Effect: "evicts pods that a selector would spare", When: func(v ansible.Values) bool { return v["state"] == "drain" }},
	},
	"k8s_taint": {
		{Options: options("taints"), Effect: "removes all of the node's taints", When: func(v ansible.Values) bool { return v["state"] == "present" && v.Any("replace") }},
	},
	"k8s_job":    {{Options: options("name"), Effect: "starts a Job under a new name"}},
	"k8s_token":  {{Options: options("audiences"), Effect: "makes a token that the API server accepts"}},
	"kubeconfig": {{Options: options("dest"), Effect: "rewrites the file at path"}},

	"openshift_adm_groups_sync":                {{Options: options("allow_groups", "deny_groups"), Effect: "acts on groups that the list would spare"}},
	"openshift_adm_migrate_template_instances": {{Options: options("namespace"), Effect: "migrates in every namespace", Null: true}},
	"openshift_adm_prune_auth": {
		{Options: options("name"), Effect: "prunes for every match", Refuse: true, Null: true},
		{Options: options("namespace"), Effect: "prunes in every namespace", Refuse: true, Null: true, When: func(v ansible.Values) bool { return v["resource"] == "roles" }},
		{Options: options("label_selectors"), Effect: "prunes for objects that a selector would spare", When: unless("name")},
	},
	"openshift_adm_prune_builds":      emptyPruneRules,
	"openshift_adm_prune_deployments": emptyPruneRules,
	"openshift_adm_prune_images":      emptyPruneRules,
	"openshift_import_image":          {{Options: options("namespace"), Effect: "has nowhere to import to", Refuse: true}},
	"openshift_process": {
		{Options: options("namespace_target"), Effect: "writes to the namespaces that the objects name", When: func(v ansible.Values) bool { return v["state"] != "rendered" }},
	},
	"openshift_route": {{Options: options("name"), Effect: "acts on the Route that is named after the service"}},
}

var emptyPruneRules = []ansible.EmptyRule{{Options: options("namespace"), Effect: "prunes in every namespace", Refuse: true, Null: true}}

// emptyRulesOf adds the rules of the options by which a module reaches a cluster.
func emptyRulesOf(module string, optionsType reflect.Type) []ansible.EmptyRule {
	if _, has := optionsType.FieldByName("clusterOptions"); has {
		return slices.Concat(emptyClusterRules, emptyRules[module])
	}
	// Two of Helm's modules take these options, and may reach no cluster with them.
	if _, has := optionsType.FieldByName("helmClusterOptions"); has && module != "helm_repository" && module != "helm_template" {
		return emptyHelmClusterRules
	}
	return emptyRules[module]
}

// cameEmpty is for an option of which only the cluster can tell whether its emptiness matters.
func (t *task) cameEmpty(option string) bool {
	args, _ := t.Args.(map[string]any)
	return args[option] == ""
}

func (t *task) cameNull(spellings ...string) bool {
	args, _ := t.Args.(map[string]any)
	return slices.ContainsFunc(spellings, func(spelling string) bool {
		value, given := args[spelling]
		return given && value == nil
	})
}

func (t *task) gave(options ...string) bool {
	args, _ := t.Args.(map[string]any)
	return ansible.Values(args).Any(options...)
}
