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
	{Options: options("host"), Effect: "goes to the kubeconfig's cluster"},
	{Options: options("context"), Effect: currentCluster, When: func(v ansible.Values) bool { return readsKubeconfig(v) && !usesOwnPod(v) }},
	{
		Options: options("context"), Effect: "goes to its own pod's cluster", Outcome: ansible.FailIfAmbiguous,
		When: func(v ansible.Values) bool { return readsKubeconfig(v) && usesOwnPod(v) },
	},
	{Options: options("kubeconfig"), Effect: defaultKubeconfig, Outcome: ansible.FailIfAmbiguous, When: readsKubeconfig},
	{Options: options("kubeconfig"), Variables: options("KUBECONFIG"), Effect: defaultKubeconfig, When: func(v ansible.Values) bool {
		return readsKubeconfig(v) && !usesOwnPod(v) && v["kubeconfig"] == nil && os.Getenv("KUBECONFIG") == "" && !isSet("K8S_AUTH_KUBECONFIG")
	}},
	{
		Options: options("api_key", "client_cert", "client_key", "username", "password"), Effect: otherCredentials, Outcome: ansible.FailIfStrict,
		When: func(v ansible.Values) bool { return readsKubeconfig(v) && !v.Any("api_key") },
	},
	{Options: options("impersonate_user"), Effect: "acts with the permissions of its own user", Outcome: ansible.FailIfStrict},
}

var emptyHelmClusterRules = []ansible.EmptyRule{
	{Options: options("host"), Effect: "goes to the kubeconfig's cluster", Outcome: ansible.FailIfAmbiguous},
	{
		Options: options("context"), Variables: options("HELM_KUBECONTEXT"), Effect: currentCluster,
		Outcome: ansible.FailIfAmbiguous, When: readsKubeconfig,
	},
	{
		Options: options("kubeconfig"), Variables: options("KUBECONFIG"), Effect: defaultKubeconfig,
		Outcome: ansible.FailIfAmbiguous, When: readsKubeconfig,
	},
	{Options: options("api_key"), Effect: otherCredentials, Outcome: ansible.FailIfStrict},
}

func isSet(variable string) bool {
	_, set := os.LookupEnv(variable)
	return set
}

func inState(state string) func(ansible.Values) bool {
	return func(v ansible.Values) bool { return v["state"] == state }
}

func notInState(state string) func(ansible.Values) bool {
	return func(v ansible.Values) bool { return v["state"] != state }
}

var emptyK8sRules = []ansible.EmptyRule{
	{Options: options("name", "src"), Effect: "deletes every object of its kind", Null: true, When: deletesWholeKind},
	{Options: options("resource_definition", "template"), Effect: "deletes every object of its kind", Null: true, When: func(v ansible.Values) bool {
		// An empty definition that is not null turns delete_all off.
		return deletesWholeKind(v) && v["resource_definition"] == nil && v["template"] == nil
	}},
	{Options: options("label_selectors"), Effect: "deletes objects that a selector would spare", Null: true, When: func(v ansible.Values) bool {
		return v["state"] == "absent" && v.Any("label_selectors") || deletesWholeKind(v)
	}},
	{Options: options("label_selectors"), Effect: "writes definitions that a selector would leave out", Outcome: ansible.Warn, When: notInState("absent")},
}

func deletesWholeKind(v ansible.Values) bool {
	return v["state"] == "absent" && v.Any("delete_all") && !v.Any("name", "resource_definition", "src", "template", "label_selectors")
}

// emptyRules are those of each module's own options.
var emptyRules = map[string][]ansible.EmptyRule{
	"k8s":     emptyK8sRules,
	"okd_k8s": emptyK8sRules,
	// A definition may name its object, so k8sScaleOptions.selection has the rules for a task with one.
	"k8s_scale": {
		{
			Options: options("name", "resource_definition", "src"), Effect: "scales a whole namespace", Null: true,
			When: unless("name", "resource_definition", "src", "label_selectors"),
		},
		{
			Options: options("label_selectors"), Effect: "scales objects that a selector would spare", Null: true,
			When: unless("name", "resource_definition", "src"),
		},
		{Options: options("resource_version"), Effect: "scales whatever version there is"},
	},
	"k8s_rollback": {
		{
			Options: options("name", "label_selectors", "field_selectors"), Effect: "rolls back a whole namespace", Null: true,
			When: unless("name", "label_selectors", "field_selectors"),
		},
		{Options: options("label_selectors", "field_selectors"), Effect: "rolls back objects that a selector would spare", When: unless("name")},
		{Options: options("namespace"), Effect: "rolls back in every namespace", Null: true, When: unless("name")},
	},
	"k8s_rollout": {{
		Options: options("label_selectors"), Effect: "acts on objects that a selector would spare",
		When: func(v ansible.Values) bool { return v.Any("label_selectors") && !v.Any("name") },
	}},
	"k8s_drain": {{Options: options("pod_selectors"), Effect: "evicts pods that a selector would spare", Null: true, When: inState("drain")}},
	// taints is required, so an empty list is the only way to ask for a node with none.
	"k8s_taint": {{
		Options: options("taints"), Effect: "removes all of the node's taints", Outcome: ansible.Warn,
		When: func(v ansible.Values) bool { return v["state"] == "present" && v.Any("replace") },
	}},
	"k8s_exec": {
		{Options: options("stdin_file"), Effect: "runs the command with no input", Null: true, When: unless("stdin")},
		{Options: options("stdout_file"), Effect: "puts the command's output in its result", Null: true},
	},
	"k8s_job":    {{Options: options("name"), Effect: "starts a Job under a new name", Outcome: ansible.Warn}},
	"k8s_token":  {{Options: options("audiences"), Effect: "makes a token that the API server accepts", Outcome: ansible.FailIfStrict}},
	"kubeconfig": {{Options: options("dest"), Effect: "rewrites the file at path"}},

	"openshift_adm_groups_sync": {
		{Options: options("allow_groups", "deny_groups"), Effect: "deletes groups that the list would spare", When: inState("absent")},
		{Options: options("allow_groups", "deny_groups"), Effect: "syncs groups that the list would spare", Outcome: ansible.Warn},
	},
	"openshift_adm_migrate_template_instances": {{Options: options("namespace"), Effect: "migrates in every namespace", Null: true}},
	"openshift_adm_prune_auth": {
		{Options: options("name"), Effect: "prunes for every match", Null: true, When: unless("label_selectors")},
		{Options: options("name"), Effect: "prunes for every match"},
		{
			Options: options("namespace"), Effect: "prunes in every namespace", Null: true,
			When: func(v ansible.Values) bool { return v["resource"] == "roles" },
		},
		{Options: options("label_selectors"), Effect: "prunes for objects that a selector would spare", When: unless("name")},
	},
	"openshift_adm_prune_builds":      emptyPruneRules,
	"openshift_adm_prune_deployments": emptyPruneRules,
	"openshift_adm_prune_images":      emptyPruneRules,
	"openshift_import_image":          {{Options: options("namespace"), Effect: "has nowhere to import to"}},
	"openshift_process": {{
		Options: options("namespace_target"), Effect: "writes only to the namespaces that the objects name",
		Outcome: ansible.Warn, When: notInState("rendered"),
	}},
	"openshift_route": {
		{Options: options("name"), Effect: "deletes the Route that is named after the service", When: inState("absent")},
		{Options: options("name"), Effect: "writes the Route that is named after the service", Outcome: ansible.Warn},
	},
}

var emptyPruneRules = []ansible.EmptyRule{{Options: options("namespace"), Effect: "prunes in every namespace", Null: true}}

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

// leftOut reports whether an option has its value only from its default.
func (t *task) leftOut(option string) bool {
	args, _ := t.Args.(map[string]any)
	return args[option] == nil
}

func (t *task) gave(options ...string) bool {
	args, _ := t.Args.(map[string]any)
	return ansible.Values(args).Any(options...)
}
