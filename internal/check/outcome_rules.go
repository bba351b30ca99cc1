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
		id: "empty-wait", modules: modules("k8s_info"), level: Differs,
		matches: func(t *task) truth {
			unregistered := truthOf(fieldsOf(t.node)["register"] == nil)
			return allOf(unregistered, t.enabled("wait"), t.has("wait_for", "wait_for_any", "wait_count").not())
		},
		message: "A wait that finds nothing fails; previously it passed.",
		remedy:  "If finding nothing is fine, register the result.",
	},
	{
		id: "delete-namespace", modules: k8sModules, level: Differs,
		matches: func(t *task) truth {
			inBulk := allOf(anyOf(t.enabled("delete_all"), t.has("label_selectors")), t.has("name").not())
			return allOf(t.equals("state", "absent"), inBulk, t.lacksNamespace(), t.enabled("all_namespaces").not())
		},
		message: "A delete by delete_all or label_selectors without namespace fails if anything matches; " +
			"previously it took every namespace.",
		remedy: "Set namespace, or all_namespaces: true.",
	},
	{
		id: "delete-namespace", modules: k8sModules, level: Differs,
		matches: func(t *task) truth {
			return allOf(t.equals("state", "absent"), anyOf(t.has("name"), t.definesName()), t.lacksNamespace())
		},
		message: "A delete by name without namespace fails if such an object exists; previously it did nothing.",
		remedy:  "Set namespace.",
	},
	{
		id: "delete-namespace", modules: modules("k8s_rollback"), level: Differs,
		matches: func(t *task) truth { return allOf(t.has("name"), t.lacksNamespace()) },
		message: "A rollback by name without namespace fails if such an object exists; previously it did nothing.",
		remedy:  "Set namespace.",
	},
	{
		id: "server-side-move", modules: k8sModules, level: Differs,
		matches: func(t *task) truth {
			return allOf(t.has("server_side_apply"), t.enabled("apply"), t.equals("state", "absent", "patched").not())
		},
		message: "If the object had a client-side apply before, a field that is taken out of the definition is removed; " +
			"previously it stayed.",
		remedy: "Keep the fields that you need in the definition. For a patch, use state: patched.",
	},
	{
		id: "helm-plugin-version", modules: modules("helm_plugin"), level: Differs,
		matches: func(t *task) truth { return t.equals("state", "latest") },
		message: "state: latest fails if the plugin is not installed; previously it passed.",
		remedy:  "Install it first, with plugin_path.",
	},
	{
		id: "delete-selector", modules: k8sModules, level: Differs,
		matches: func(t *task) truth {
			named := anyOf(t.has("name", "src", "template"), t.definesName())
			return allOf(t.equals("state", "absent"), t.has("label_selectors"), named)
		},
		message: "An object that is named is deleted only if label_selectors match it; previously they were ignored.",
		remedy:  "To delete it whatever its labels, remove label_selectors.",
	},
	{
		id: "patch-selector", modules: k8sModules, level: Fails,
		matches: func(t *task) truth {
			named := anyOf(t.has("name"), allOf(t.has("src", "template"), unknown), t.definesName())
			return allOf(t.equals("state", "patched"), t.has("label_selectors"), t.enabled("patch_all").not(), named.not())
		},
		message: "state: patched with label_selectors and no name fails; previously it patched nothing.",
		remedy:  "To patch every match, set patch_all: true.",
	},
	{
		id: "drain-timeout", modules: modules("k8s_drain"), level: Differs,
		matches: func(t *task) truth {
			limited := testField(t.args["delete_options"], "wait_timeout", func(text string) bool { return text != "0" })
			return allOf(limited, t.equals("state", "cordon", "uncordon").not())
		},
		message: "A drain fails if pods are left at wait_timeout; previously it warned.",
		remedy:  "Raise wait_timeout, or remove it to go on without waiting.",
	},
	{
		id: "host-ignored", level: Differs,
		matches: func(t *task) truth {
			hasCredential := t.has("api_key", "client_cert", "password")
			return allOf(t.usesK8sAuth(), t.has("host"), t.equals("host", "").not(), hasCredential.not())
		},
		message: "host is set without a credential. The task fails if the kubeconfig's token is for another server; " +
			"previously it went to that one.",
		remedy: "Set api_key too, or remove host. With K8S_AUTH_API_KEY nothing differs.",
	},
	{
		id: "scale-definitions", modules: modules("k8s_scale"), level: Differs,
		matches: func(t *task) truth {
			workloads := slices.DeleteFunc(itemsOf(t.args["resource_definition"]), func(item *yaml.Node) bool {
				return !slices.Contains(workloadKinds, textOf(fieldsOf(item)["kind"]))
			})
			return anyOf(t.anyItem("src", t.hasSeveralWorkloads), truthOf(len(workloads) > 1))
		},
		message: "Every workload that is defined is scaled; previously only the first was.",
		remedy:  "To scale one, give its kind and name.",
	},
	{
		id: "helm-reuse", modules: modules("helm"), level: Differs,
		matches: func(t *task) truth {
			return allOf(anyOf(t.enabled("reuse_values"), t.enabled("reset_then_reuse_values")), t.has("reset_values").not())
		},
		message: "The stored values are kept; previously the default of reset_values dropped them.",
		remedy:  "To drop them, remove reuse_values and reset_then_reuse_values.",
	},
	{
		id: "helm-plugin-version", modules: modules("helm_plugin"), level: Differs,
		matches: func(t *task) truth {
			return allOf(t.has("plugin_version"), t.equals("state", "absent", "latest").not())
		},
		message: "The task fails if the plugin is installed at another version; previously it passed.",
		remedy:  "To change the version, remove the plugin first. To take any, remove plugin_version.",
	},
	{
		id: "route-admission", modules: modules("openshift_route"), level: Differs,
		matches: func(t *task) truth {
			return allOf(t.enabled("wait"), t.equals("state", "absent").not(), t.has("wait_condition").not())
		},
		message: "The wait fails if no router admits the Route; previously it passed.",
		remedy:  "To go on all the same, remove wait.",
	},
	{
		id: "import-failure", modules: modules("openshift_import_image"), level: Differs,
		matches: func(t *task) truth { return t.enabled("all") },
		message: "The task fails if one of the tags cannot be imported; previously it passed.",
		remedy:  "List the tags that you need in name.",
	},
	{
		id: "sops", modules: modules("k8s", "okd_k8s", "helm"), level: Fails,
		matches: func(t *task) truth {
			writes := anyOf(t.equals("state", "absent"), t.equals("release_state", "absent")).not()
			return allOf(writes, anyOf(t.anyItem("src", t.isEncrypted), t.anyItem("values_files", t.isEncrypted)))
		},
		message: "The file is encrypted with SOPS, which is rejected; previously the ciphertext was written.",
		remedy:  "Decrypt it first, for example with the lookup community.sops.sops.",
	},
	{
		id: "empty-values", modules: k8sModules, level: Differs,
		matches: func(t *task) truth {
			return allOf(t.mayBeEmpty("label_selectors"), t.equals("state", "absent"), t.enabled("delete_all"), t.has("name").not())
		},
		message: "Empty label_selectors with delete_all are rejected; previously every object of the kind was deleted.",
		remedy:  omitRemedy,
	},
	{
		id: "empty-values", modules: k8sModules, level: Differs,
		matches: func(t *task) truth {
			replaces := allOf(anyOf(t.enabled("force"), t.enabled("apply")), t.equals("state", "absent").not())
			return allOf(replaces, t.has("name"), t.mayBeEmpty("resource_definition", "src"))
		},
		message: "An empty definition is rejected if it would strip the object; previously that was done.",
		remedy:  omitRemedy,
	},
	{
		id: "empty-values", modules: modules("k8s_scale", "k8s_rollback", "k8s_drain"), level: Differs,
		matches: func(t *task) truth {
			unnamed := t.has("name", "resource_definition", "src").not()
			nullPodSelectors := t.args["pod_selectors"] != nil && !isSet(t.args["pod_selectors"])
			emptyPodSelectors := anyOf(truthOf(nullPodSelectors), t.mayBeEmpty("pod_selectors"))
			return anyOf(
				allOf(unnamed, t.mayBeEmpty("label_selectors", "field_selectors", "namespace")),
				allOf(emptyPodSelectors, t.equals("state", "cordon", "uncordon").not()),
				t.mayBeEmpty("resource_version"),
			)
		},
		message: "An empty selector, namespace or resource_version is rejected; previously it was taken as left out.",
		remedy:  omitRemedy,
	},
	{
		id: "empty-values", level: Differs,
		matches: func(t *task) truth {
			if readOnlyModules.MatchString(t.module) {
				return no
			}
			if t.usesK8sAuth() == no {
				return t.mayBeEmpty("kubeconfig", "context", "host")
			}
			return t.mayBeEmpty("kubeconfig")
		},
		message: "An empty kubeconfig, context or host fails a write if the kubeconfig has several clusters; " +
			"previously it meant the current one.",
		remedy: omitRemedy,
	},
}

const omitRemedy = "Leave the option out, or end its Jinja with default(omit, true)."

var (
	// readOnlyModules matches the modules that don't write to a cluster.
	readOnlyModules = regexp.MustCompile(`_(info|log|auth|forward|plugin|pull|repository|template)$|^kubeconfig$`)
	// defaultsToEmpty matches Jinja that ends in an empty list or mapping as its default.
	defaultsToEmpty = regexp.MustCompile(`\|\s*d(efault)?\(\s*(\[\]|\{\})\s*\)\s*\}\}$`)
	workloadKinds   = []string{"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "DeploymentConfig", "Rollout"}
	sopsMetadata    = regexp.MustCompile(`(?ms)^(sops|\t"sops"):.*\bmac"?:\s*"?ENC\[AES256_GCM,`)
)

// mayBeEmpty reports whether any of the options is written as empty, or has Jinja that defaults to empty.
func (t *task) mayBeEmpty(options ...string) truth {
	return truthOf(slices.ContainsFunc(options, func(option string) bool {
		node := t.args[option]
		if !isSet(node) {
			return false
		}
		isEmpty := node.Value == "" && len(node.Content) == 0
		return isEmpty || jinjaMayBeEmpty.MatchString(node.Value) || defaultsToEmpty.MatchString(node.Value)
	}))
}

// lacksNamespace reports whether the task's options or its inline definition give a namespaced kind, and no namespace.
// It is no for a task with src, template or prune, which may take the namespace from elsewhere.
func (t *task) lacksNamespace() truth {
	hasNamespace := anyOf(allOf(t.has("namespace"), t.mayBeEmpty("namespace").not()), t.has("src", "template", "prune"))
	if t.args["resource_definition"] == nil {
		return allOf(hasNamespace.not(), isNamespaced(t.args["api_version"], t.args["kind"]))
	}
	return allOf(hasNamespace.not(), t.anyItem("resource_definition", func(node *yaml.Node) truth {
		if node.Kind != yaml.MappingNode {
			return allOf(unknown, isNamespaced(t.args["api_version"], t.args["kind"]))
		}
		object := fieldsOf(node)
		return allOf(truthOf(fieldsOf(object["metadata"])["namespace"] == nil),
			isNamespaced(cmp.Or(object["apiVersion"], t.args["api_version"]), cmp.Or(object["kind"], t.args["kind"])))
	}))
}

// definesName reports whether an inline definition names an object.
func (t *task) definesName() truth {
	return t.anyItem("resource_definition", func(node *yaml.Node) truth {
		if node.Kind != yaml.MappingNode {
			return unknown
		}
		return truthOf(isSet(fieldsOf(fieldsOf(node)["metadata"])["name"]))
	})
}

// hasSeveralWorkloads reports whether a file that the task names has more than one workload.
func (t *task) hasSeveralWorkloads(path *yaml.Node) truth {
	kinds := kindLine.FindAllSubmatch(t.readFile(textOf(path)), -1)
	if kinds == nil {
		return unknown
	}
	workloads := slices.DeleteFunc(kinds, func(line [][]byte) bool { return !slices.Contains(workloadKinds, string(line[1])) })
	return truthOf(len(workloads) > 1)
}

// isEncrypted reports whether a file that the task names is encrypted with SOPS,
// and is not meant for an operator that decrypts it.
func (t *task) isEncrypted(path *yaml.Node) truth {
	text := t.readFile(textOf(path))
	return truthOf(sopsMetadata.Match(text) && !strings.Contains(string(kindLine.Find(text)), "Sops"))
}
