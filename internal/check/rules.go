package check

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kubeplay/internal/query"
)

// rule finds the tasks that one row of docs/differences.md affects. A row where kubeplay only does better has no rule.
type rule struct {
	// id is the row's anchor. Several rules may share one.
	id string
	// modules is nil for a rule that applies to every module.
	modules         []string
	level           Level
	matches         func(*task) truth
	message, remedy string
}

func modules(names ...string) []string { return names }

var k8sModules = modules("k8s", "okd_k8s")

var rules = slices.Concat(switchingRules, outcomeRules)

// switchingRules find the tasks whose input kubeplay rejects, or reads differently than kubernetes.core does.
var switchingRules = []rule{
	{
		id: "empty-values", level: Fails,
		matches: func(t *task) truth {
			emptyContext := allOf(t.equals("context", ""), t.has("host").not())
			return allOf(t.usesK8sAuth(), anyOf(t.equals("host", ""), emptyContext))
		},
		message: "An empty host or context is rejected; previously it meant the current cluster.",
		remedy:  "Leave the option out.",
	},
	{
		id: "empty-values", level: Differs,
		matches: func(t *task) truth {
			emptyHost := jinjaMayBeEmpty.MatchString(textOf(t.args["host"]))
			emptyContext := jinjaMayBeEmpty.MatchString(textOf(t.args["context"]))
			return allOf(t.usesK8sAuth(), truthOf(emptyHost || emptyContext))
		},
		message: "host or context may evaluate to empty, which is rejected; previously it meant the current cluster.",
		remedy:  "End its Jinja with default(omit, true).",
	},
	{
		id: "empty-values", modules: k8sModules, level: Fails,
		matches: func(t *task) truth {
			return allOf(t.equals("name", ""), t.enabled("delete_all"), t.equals("state", "absent"), t.has("label_selectors").not())
		},
		message: "An empty name with delete_all is rejected.",
		remedy:  "To delete every object of the kind, leave name out.",
	},
	{
		id: "empty-values", modules: modules("k8s_scale", "k8s_rollback"), level: Fails,
		matches: func(t *task) truth {
			selects := t.has("label_selectors", "field_selectors", "resource_definition", "src")
			return allOf(truthOf(t.equals("name", "") == yes), selects.not())
		},
		message: "An empty name is rejected; previously it meant the whole namespace.",
		remedy:  "Name the object, or select by label_selectors.",
	},
	{
		id: "api-key-alone", level: Differs,
		matches: func(t *task) truth { return allOf(t.usesK8sAuth(), t.has("api_key"), t.has("host").not()) },
		message: "api_key is used without host too; previously the kubeconfig's own token won.",
		remedy:  "To keep that identity, remove api_key. With K8S_AUTH_HOST nothing differs.",
	},
	{
		id: "ftp", level: Fails,
		matches: func(t *task) truth {
			// A source that starts with Jinja may be a URL, unless it starts from the role's or the playbook's directory.
			start, rest, _ := strings.Cut(textOf(t.args["src"]), "{{")
			if start == "" && rest != "" && !strings.Contains(rest, "role_path") && !strings.Contains(rest, "playbook_dir") {
				return unknown
			}
			return truthOf(strings.HasPrefix(start, "ftp://"))
		},
		message: "An ftp:// source is rejected.",
		remedy:  "Download it with ansible.builtin.get_url first.",
	},
	{
		id: "job-wait", modules: modules("k8s", "okd_k8s", "k8s_info"), level: Differs,
		matches: func(t *task) truth {
			waits := allOf(t.enabled("wait"), t.equals("state", "absent").not(), t.has("wait_condition", "wait_for").not())
			if waits == no {
				return no // This avoids reading the task's files.
			}
			return allOf(waits, t.definesKind("Job"))
		},
		message: "wait lasts until the Job ends, and fails if the Job fails or outlasts wait_timeout; previously it returned at once.",
		remedy:  "To go on at once, remove wait.",
	},
	{
		id: "patched-apply", modules: k8sModules, level: Differs,
		matches: func(t *task) truth { return allOf(t.equals("state", "patched"), t.enabled("apply")) },
		message: "state: patched with apply no longer creates a missing object.",
		remedy:  "To create it, use state: present.",
	},
	{
		id: "validate", modules: k8sModules, level: Differs,
		matches: func(t *task) truth { return testField(t.args["validate"], "version", anyValue) },
		message: "validate.version has no effect: the cluster's own schema is used.",
		remedy:  "Run the task against a cluster of that version.",
	},
	{
		id: "malformed", level: Fails,
		matches: func(t *task) truth {
			return t.anyItem("label_selectors", func(node *yaml.Node) truth {
				_, err := query.ParseSelector([]string{node.Value})
				return truthOf(err != nil && !hasJinja(node.Value))
			})
		},
		message: "A label selector is malformed, which is rejected; previously it matched nothing.",
		remedy:  "Write it as for kubectl -l.",
	},
	{
		id: "refused-selector", modules: modules("k8s_info"), level: Fails,
		matches: func(t *task) truth {
			name := textOf(t.args["name"])
			return truthOf(t.equals("kind", "") == yes || !hasJinja(name) && strings.Contains(name, "/"))
		},
		message: "An empty kind, or a name with a slash, is rejected; previously it gave an empty list.",
		remedy:  "Give the kind and the name apart.",
	},
	{
		id: "exec-check", modules: modules("k8s_exec"), level: Differs,
		matches: func(t *task) truth { return testValue(t.checkMode, isTrue) },
		message: "k8s_exec is skipped in check mode; previously it ran the command.",
		remedy:  "To run it, set check_mode: false on the task.",
	},
	{
		id: "exec-impersonate", modules: modules("k8s_exec", "k8s_cp"), level: Differs,
		matches: func(t *task) truth { return t.has("impersonate_user") },
		message: "The impersonated user needs permission to exec; previously the caller's own was used.",
		remedy:  "To keep that, remove impersonate_user. It names a user of the cluster, not of the container.",
	},
	{
		id: "scale-refusals", modules: modules("k8s_scale"), level: Fails,
		matches: func(t *task) truth {
			return t.has("name", "namespace", "label_selectors", "resource_definition", "src").not()
		},
		message: "A scale with no name, namespace or selector is rejected; previously it took the whole cluster.",
		remedy:  "Loop over the namespaces.",
	},
	{
		id: "drain-options", modules: modules("k8s_drain"), level: Differs,
		matches: func(t *task) truth {
			return testField(t.args["delete_options"], "terminate_grace_period", func(text string) bool { return text == "0" })
		},
		message: "terminate_grace_period: 0 gives pods no time to end; previously it was ignored.",
		remedy:  "To keep each pod's own period, remove it.",
	},
	{
		id: "drain-options", modules: modules("k8s_drain"), level: Differs,
		matches: func(t *task) truth {
			options := t.args["delete_options"]
			return allOf(testField(options, "delete_emptydir_data", isTrue), testField(options, "force", isTrue).not())
		},
		message: "A pod with an emptyDir and no controller stops the drain; previously it was removed.",
		remedy:  "To remove it, add force: true to delete_options.",
	},
	{
		id: "taint-group", modules: modules("k8s_taint"), level: Differs,
		matches: func(t *task) truth { return truthOf(t.hasGroupDefaults) },
		message: "The group's module_defaults reach k8s_taint; previously it used the default cluster.",
		remedy:  "If that was meant, move the task out of their scope.",
	},
	{
		id: "okd-group", modules: modules("openshift_build", "openshift_adm_prune_builds"), level: Differs,
		matches: func(t *task) truth { return truthOf(t.hasGroupDefaults) },
		message: "The group's module_defaults reach this module; previously it used the default cluster.",
		remedy:  "If that was meant, move the task out of their scope.",
	},
	{
		id: "helm-version", level: Differs,
		matches: func(t *task) truth { return t.has("binary_path") },
		message: "binary_path must still exist, but the built-in Helm runs in its place.",
		remedy:  "If it is a wrapper, move its settings to the task's options or environment.",
	},
	{
		id: "helm-set", modules: modules("helm", "helm_template"), level: Differs,
		matches: func(t *task) truth {
			return t.anyItem("set_values", func(item *yaml.Node) truth {
				isRaw := testField(item, "value_type", func(text string) bool { return text != "raw" }).not()
				return allOf(isRaw, testField(item, "value", shellSyntax.MatchString))
			})
		},
		message: "A raw item of set_values is no longer read as by a shell, so $NAME and a single backslash stay.",
		remedy:  "Write the value that Helm should get, or use the env lookup.",
	},
	{
		id: "helm-plugin-verify", modules: modules("helm_plugin"), level: Fails,
		matches: func(t *task) truth {
			installs := t.equals("state", "absent", "latest").not()
			return allOf(installs, t.test("plugin_path", gitRepositoryURL.MatchString), t.has("verify").not())
		},
		message: "A plugin from a git repository cannot be verified, so it is rejected.",
		remedy:  "If you trust it, set verify: false.",
	},
	{
		id: "import-certs", modules: modules("openshift_import_image"), level: Differs,
		matches: func(t *task) truth { return t.has("validate_registry_certs").not() },
		message: "The registry's certificate is checked; previously the tag was marked insecure.",
		remedy:  "To skip the check, set validate_registry_certs: false.",
	},
	{
		id: "groups-tls", modules: modules("openshift_adm_groups_sync"), level: Differs,
		matches: func(t *task) truth {
			isPlain := func(url string) bool { return strings.HasPrefix(url, "ldap://") }
			config := t.args["sync_config"]
			return allOf(testField(config, "url", isPlain), testField(config, "insecure", isTrue).not())
		},
		message: "An ldap:// server must offer StartTLS with a trusted certificate.",
		remedy:  "Give its ca, or set insecure: true.",
	},
	{
		id: "prune-everything", modules: modules("openshift_adm_prune_auth"), level: Fails,
		matches: func(t *task) truth {
			roles := t.equals("resource", "roles")
			narrowed := anyOf(allOf(roles, t.has("namespace")), allOf(roles.not(), t.has("name")))
			return anyOf(narrowed, t.has("label_selectors")).not()
		},
		message: "Pruning permissions with nothing to narrow it is rejected; previously it took everything.",
		remedy:  "Set label_selectors, or name, or for roles namespace.",
	},
}

var (
	// jinjaMayBeEmpty matches Jinja that is empty when a variable is not set: an env lookup, or a default of "".
	jinjaMayBeEmpty = regexp.MustCompile(
		`^\{\{\s*(lookup\(\s*["'](ansible\.builtin\.)?env["'][^)]*\)|.*\|\s*d(efault)?\(\s*(''|"")?\s*\))\s*\}\}$`)
	// shellSyntax matches what a shell would have expanded: a variable, or a single backslash.
	shellSyntax = regexp.MustCompile(`\$[{\w]|(^|[^\\])\\[^\\]`)
	// gitRepositoryURL matches a URL that does not end in gz, and so is a repository and not an archive.
	gitRepositoryURL = regexp.MustCompile(`^(https?://|git@|ssh://).*([^z]|[^g]z)$`)
)

// usesK8sAuth reports whether the module's host and context options act as those of k8s do.
func (t *task) usesK8sAuth() truth {
	isHelm := strings.HasPrefix(t.module, "helm")
	return truthOf(!isHelm && !slices.Contains([]string{"openshift_auth", "k8s_auth", "kubeconfig"}, t.module))
}
