package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// outcomeRules find the tasks that kubernetes.core reports as ok although their work was not done, or went too far.
var outcomeRules = []rule{
	{
		row: "empty-wait", modules: modules("k8s_info"), level: Differs,
		holds: func(t *task) answer {
			return min(known(fieldsOf(t.node)["register"] == nil), t.on("wait"), t.has("wait_for", "wait_for_any", "wait_count").not())
		},
		message: "A wait that finds nothing fails, where it passed.",
		remedy:  "If finding nothing is fine, register the result.",
	},
	{
		row: "delete-namespace", modules: k8s, level: Differs,
		holds: func(t *task) answer {
			return min(t.is("state", "absent"), max(t.on("delete_all"), t.has("label_selectors")), t.lacksNamespace(),
				t.has("name").not(), t.on("all_namespaces").not())
		},
		message: "A delete by delete_all or label_selectors without namespace fails if anything matches, " +
			"where it took every namespace.",
		remedy: "Set namespace, or all_namespaces: true.",
	},
	{
		row: "delete-namespace", modules: k8s, level: Differs,
		holds: func(t *task) answer {
			return min(t.is("state", "absent"), max(t.has("name"), t.definesName()), t.lacksNamespace())
		},
		message: "A delete by name without namespace fails if such an object exists, where it did nothing.",
		remedy:  "Set namespace.",
	},
	{
		row: "delete-namespace", modules: modules("k8s_rollback"), level: Differs,
		holds:   func(t *task) answer { return min(t.has("name"), t.lacksNamespace()) },
		message: "A rollback by name without namespace fails if such an object exists, where it did nothing.",
		remedy:  "Set namespace.",
	},
	{
		row: "server-side-move", modules: k8s, level: Differs,
		holds: func(t *task) answer {
			return min(t.has("server_side_apply"), t.on("apply"), t.is("state", "absent", "patched").not())
		},
		message: "If the object had a client-side apply before, a field that is taken out of the definition goes, where it stayed.",
		remedy:  "Keep the fields that you need in the definition. For a patch, use state: patched.",
	},
	{
		row: "helm-plugin-version", modules: modules("helm_plugin"), level: Differs,
		holds:   func(t *task) answer { return t.is("state", "latest") },
		message: "state: latest fails if the plugin is not installed, where it passed.",
		remedy:  "Install it first, with plugin_path.",
	},
	{
		row: "delete-selector", modules: k8s, level: Differs,
		holds: func(t *task) answer {
			named := max(t.has("name", "src", "template"), t.definesName())
			return min(t.is("state", "absent"), t.has("label_selectors"), named)
		},
		message: "An object that is named is deleted only if label_selectors match it, where they were ignored.",
		remedy:  "To delete it whatever its labels, remove label_selectors.",
	},
	{
		row: "patch-selector", modules: k8s, level: Fails,
		holds: func(t *task) answer {
			named := max(t.has("name"), min(t.has("src", "template"), unknown), t.definesName())
			return min(t.is("state", "patched"), t.has("label_selectors"), t.on("patch_all").not(), named.not())
		},
		message: "state: patched with label_selectors and no name fails, where it patched nothing.",
		remedy:  "To patch every match, set patch_all: true.",
	},
	{
		row: "drain-timeout", modules: modules("k8s_drain"), level: Differs,
		holds: func(t *task) answer {
			limited := within(t.args["delete_options"], "wait_timeout", func(text string) bool { return text != "0" })
			return min(limited, t.is("state", "cordon", "uncordon").not())
		},
		message: "A drain fails if pods are left at wait_timeout, where it warned.",
		remedy:  "Raise wait_timeout, or remove it to go on without waiting.",
	},
	{
		row: "host-ignored", level: Differs,
		holds: func(t *task) answer {
			return min(t.picksCluster(), t.has("host"), t.is("host", "").not(), t.has("api_key", "client_cert", "password").not())
		},
		message: "host has no credential beside it. The task fails if the kubeconfig's token is for another server, where it went to that one.",
		remedy:  "Set api_key too, or remove host. With K8S_AUTH_API_KEY nothing differs.",
	},
	{
		row: "scale-definitions", modules: modules("k8s_scale"), level: Differs,
		holds: func(t *task) answer {
			workloads := slices.DeleteFunc(itemsOf(t.args["resource_definition"]), func(item *yaml.Node) bool {
				return !slices.Contains(workloadKinds, textOf(fieldsOf(item)["kind"]))
			})
			return max(t.each("src", t.holdsSeveral), known(len(workloads) > 1))
		},
		message: "Every workload that is defined is scaled, where only the first was.",
		remedy:  "To scale one, give its kind and name.",
	},
	{
		row: "helm-reuse", modules: modules("helm"), level: Differs,
		holds: func(t *task) answer {
			return min(max(t.on("reuse_values"), t.on("reset_then_reuse_values")), t.has("reset_values").not())
		},
		message: "The stored values are kept, where the default of reset_values dropped them.",
		remedy:  "To drop them, remove reuse_values and reset_then_reuse_values.",
	},
	{
		row: "helm-plugin-version", modules: modules("helm_plugin"), level: Differs,
		holds:   func(t *task) answer { return min(t.has("plugin_version"), t.is("state", "absent", "latest").not()) },
		message: "The task fails if the plugin is installed at another version, where it passed.",
		remedy:  "To change the version, remove the plugin first. To take any, remove plugin_version.",
	},
	{
		row: "route-admission", modules: modules("openshift_route"), level: Differs,
		holds: func(t *task) answer {
			return min(t.on("wait"), t.is("state", "absent").not(), t.has("wait_condition").not())
		},
		message: "The wait fails if no router admits the Route, where it passed.",
		remedy:  "To go on all the same, remove wait.",
	},
	{
		row: "import-failure", modules: modules("openshift_import_image"), level: Differs,
		holds:   func(t *task) answer { return t.on("all") },
		message: "The task fails if one of the tags cannot be imported, where it passed.",
		remedy:  "List the tags that you need in name.",
	},
	{
		row: "sops", modules: modules("k8s", "okd_k8s", "helm"), level: Fails,
		holds: func(t *task) answer {
			writes := max(t.is("state", "absent"), t.is("release_state", "absent")).not()
			return min(writes, max(t.each("src", t.isEncrypted), t.each("values_files", t.isEncrypted)))
		},
		message: "The file is encrypted with SOPS, which is rejected, where the ciphertext was written.",
		remedy:  "Decrypt it first, for example with the lookup community.sops.sops.",
	},
	{
		row: "empty-values", modules: k8s, level: Differs,
		holds: func(t *task) answer {
			return min(t.mayBeEmpty("label_selectors"), t.is("state", "absent"), t.on("delete_all"), t.has("name").not())
		},
		message: "Empty label_selectors beside delete_all are rejected, where every object of the kind was deleted.",
		remedy:  omitRemedy,
	},
	{
		row: "empty-values", modules: k8s, level: Differs,
		holds: func(t *task) answer {
			return min(t.mayBeEmpty("resource_definition", "src"), max(t.on("force"), t.on("apply")), t.has("name"), t.is("state", "absent").not())
		},
		message: "An empty definition is rejected if it would strip the object, where that was done.",
		remedy:  omitRemedy,
	},
	{
		row: "empty-values", modules: modules("k8s_scale", "k8s_rollback", "k8s_drain"), level: Differs,
		holds: func(t *task) answer {
			unnamed := t.has("name", "resource_definition", "src").not()
			selectsPods := t.args["pod_selectors"] != nil && !isSet(t.args["pod_selectors"]) || t.mayBeEmpty("pod_selectors") == yes
			return max(min(unnamed, t.mayBeEmpty("label_selectors", "field_selectors", "namespace")), t.mayBeEmpty("resource_version"),
				min(known(selectsPods), t.is("state", "cordon", "uncordon").not()))
		},
		message: "An empty selector, namespace or resource_version is rejected, where it was taken as left out.",
		remedy:  omitRemedy,
	},
	{
		row: "empty-values", level: Differs,
		holds: func(t *task) answer {
			if readers.MatchString(t.module) {
				return no
			} else if t.picksCluster() == no {
				return t.mayBeEmpty("kubeconfig", "context", "host")
			}
			return t.mayBeEmpty("kubeconfig")
		},
		message: "An empty kubeconfig, context or host fails a write if the kubeconfig has several clusters, where it meant the current one.",
		remedy:  omitRemedy,
	},
}

const omitRemedy = "Leave the option out, or end its Jinja with default(omit, true)."

var (
	// readers matches the modules that write to no cluster.
	readers = regexp.MustCompile(`_(info|log|auth|forward|plugin|pull|repository|template)$|^kubeconfig$`)
	// defaultsToEmpty matches Jinja that ends in an empty list or mapping as its default.
	defaultsToEmpty = regexp.MustCompile(`\|\s*d(efault)?\(\s*(\[\]|\{\})\s*\)\s*\}\}$`)
	workloadKinds   = []string{"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "DeploymentConfig", "Rollout"}
	sopsMetadata    = regexp.MustCompile(`(?ms)^(sops|\t"sops"):.*\bmac"?:\s*"?ENC\[AES256_GCM,`)
)

// mayBeEmpty says whether one of the options is written as empty, or has Jinja that defaults to empty.
func (t *task) mayBeEmpty(options ...string) answer {
	return known(slices.ContainsFunc(options, func(option string) bool {
		node := t.args[option]
		return isSet(node) && (node.Value == "" && len(node.Content) == 0 || mayComeEmpty.MatchString(node.Value) || defaultsToEmpty.MatchString(node.Value))
	}))
}

// lacksNamespace says whether the task's options or its inline definition give a namespaced kind, and no namespace.
func (t *task) lacksNamespace() answer {
	isPlaced := max(min(t.has("namespace"), t.mayBeEmpty("namespace").not()), t.has("src", "template", "prune"))
	if t.args["resource_definition"] == nil {
		return min(isPlaced.not(), isNamespaced(t.args["api_version"], t.args["kind"]))
	}
	return min(isPlaced.not(), t.each("resource_definition", func(node *yaml.Node) answer {
		if node.Kind != yaml.MappingNode {
			return min(unknown, isNamespaced(t.args["api_version"], t.args["kind"]))
		}
		object := fieldsOf(node)
		return min(known(fieldsOf(object["metadata"])["namespace"] == nil),
			isNamespaced(cmp.Or(object["apiVersion"], t.args["api_version"]), cmp.Or(object["kind"], t.args["kind"])))
	}))
}

// definesName says whether an inline definition names an object.
func (t *task) definesName() answer {
	return t.each("resource_definition", func(node *yaml.Node) answer {
		if node.Kind != yaml.MappingNode {
			return unknown
		}
		return known(isSet(fieldsOf(fieldsOf(node)["metadata"])["name"]))
	})
}

// holdsSeveral says whether a file that the task names has more than one workload.
func (t *task) holdsSeveral(path *yaml.Node) answer {
	kinds := kindLine.FindAllSubmatch(t.readBeside(textOf(path)), -1)
	if kinds == nil {
		return unknown
	}
	return known(len(slices.DeleteFunc(kinds, func(line [][]byte) bool {
		return !slices.Contains(workloadKinds, string(line[1]))
	})) > 1)
}

// isEncrypted says whether a file that the task names is encrypted with SOPS, and is not meant for an operator that decrypts it.
func (t *task) isEncrypted(path *yaml.Node) answer {
	text := t.readBeside(textOf(path))
	return known(sopsMetadata.Match(text) && !strings.Contains(string(kindLine.Find(text)), "Sops"))
}
