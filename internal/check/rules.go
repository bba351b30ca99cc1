package check

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kubeplay/internal/query"
)

// rule finds the tasks that a row of docs/differences.md may surprise. Rows where kubeplay only does better have none.
type rule struct {
	row string
	// modules is nil for a rule about every module.
	modules         []string
	level           Level
	holds           func(*task) answer
	message, remedy string
}

func modules(names ...string) []string { return names }

var k8s = modules("k8s", "okd_k8s")

var rules = slices.Concat(switchingRules, outcomeRules)

var switchingRules = []rule{
	{"empty-values", nil, Fails, func(t *task) answer {
		return min(t.picksCluster(), max(t.is("host", ""), min(t.is("context", ""), t.has("host").not())))
	},
		"An empty host or context is refused, where it meant the current cluster.", "Leave the option out."},
	{"empty-values", nil, Differs, func(t *task) answer {
		return min(t.picksCluster(), known(mayComeEmpty.MatchString(textOf(t.args["host"])) || mayComeEmpty.MatchString(textOf(t.args["context"]))))
	}, "host or context may come out empty, which is refused, where it meant the current cluster.", "End its Jinja with default(omit, true)."},
	{"empty-values", k8s, Fails, func(t *task) answer {
		return min(t.is("name", ""), t.on("delete_all"), t.is("state", "absent"), t.has("label_selectors").not())
	},
		"An empty name beside delete_all is refused.", "To delete every object of the kind, leave name out."},
	{"empty-values", modules("k8s_scale", "k8s_rollback"), Fails, func(t *task) answer {
		return min(known(t.is("name", "") == yes), t.has("label_selectors", "field_selectors", "resource_definition", "src").not())
	}, "An empty name is refused, where it meant the whole namespace.", "Name the object, or select by label_selectors."},
	{"api-key-alone", nil, Differs, func(t *task) answer { return min(t.picksCluster(), t.has("api_key"), t.has("host").not()) },
		"api_key is used without host too, where the kubeconfig's own token won.", "To keep that identity, remove api_key. With K8S_AUTH_HOST nothing differs."},
	{"ftp", nil, Fails, func(t *task) answer {
		// A path that only goes on with Jinja is no URL.
		start, rest, _ := strings.Cut(textOf(t.args["src"]), "{{")
		if start == "" && rest != "" && !strings.Contains(rest, "role_path") && !strings.Contains(rest, "playbook_dir") {
			return unknown
		}
		return known(strings.HasPrefix(start, "ftp://"))
	}, "An ftp:// source is refused.", "Download it with ansible.builtin.get_url first."},
	{"job-wait", modules("k8s", "okd_k8s", "k8s_info"), Differs, func(t *task) answer {
		if waits := min(t.on("wait"), t.is("state", "absent").not(), t.has("wait_condition", "wait_for").not()); waits != no {
			return min(waits, t.defines("Job"))
		}
		return no
	}, "wait lasts until the Job ends, and fails if the Job fails or outlasts wait_timeout, where it returned at once.", "To go on at once, remove wait."},
	{"patched-apply", k8s, Differs, func(t *task) answer { return min(t.is("state", "patched"), t.on("apply")) },
		"state: patched with apply no longer creates a missing object.", "To create it, use state: present."},
	{"validate", k8s, Differs, func(t *task) answer { return within(t.args["validate"], "version", func(string) bool { return true }) },
		"validate.version has no effect: the cluster's own schema is used.", "Run the task against a cluster of that version."},
	{"malformed", nil, Fails, func(t *task) answer {
		return t.each("label_selectors", func(node *yaml.Node) answer {
			_, err := query.ParseSelector([]string{node.Value})
			return known(err != nil && !hasJinja(node.Value))
		})
	}, "A label selector is malformed, which is refused, where it matched nothing.", "Write it as for kubectl -l."},
	{"refused-selector", modules("k8s_info"), Fails, func(t *task) answer {
		name := textOf(t.args["name"])
		return known(t.is("kind", "") == yes || !hasJinja(name) && strings.Contains(name, "/"))
	}, "An empty kind, or a name with a slash, is refused, where it gave an empty list.", "Give the kind and the name apart."},
	{"exec-check", modules("k8s_exec"), Differs, func(t *task) answer { return holds(t.checkMode, isTrue) },
		"k8s_exec is skipped in check mode, where it ran the command.", "To run it, set check_mode: false on the task."},
	{"exec-impersonate", modules("k8s_exec", "k8s_cp"), Differs, func(t *task) answer { return t.has("impersonate_user") },
		"The impersonated user needs the right to exec, where the caller's own was used.", "To keep that, remove impersonate_user. It names a user of the cluster, not of the container."},
	{"scale-refusals", modules("k8s_scale"), Fails, func(t *task) answer {
		return t.has("name", "namespace", "label_selectors", "resource_definition", "src").not()
	},
		"A scale with no name, namespace or selector is refused, where it took the whole cluster.", "Loop over the namespaces."},
	{"drain-options", modules("k8s_drain"), Differs, func(t *task) answer {
		return within(t.args["delete_options"], "terminate_grace_period", func(text string) bool { return text == "0" })
	}, "terminate_grace_period: 0 gives pods no time to end, where it was ignored.", "To keep each pod's own period, remove it."},
	{"drain-options", modules("k8s_drain"), Differs, func(t *task) answer {
		return min(within(t.args["delete_options"], "delete_emptydir_data", isTrue), within(t.args["delete_options"], "force", isTrue).not())
	}, "A pod with an emptyDir and no controller stops the drain, where it was removed.", "To remove it, add force: true to delete_options."},
	{"taint-group", modules("k8s_taint"), Differs, func(t *task) answer { return known(t.byGroup) },
		"The group's module_defaults reach k8s_taint, where it used the default cluster.", "If that was meant, move the task out of their scope."},
	{"okd-group", modules("openshift_build", "openshift_adm_prune_builds"), Differs, func(t *task) answer { return known(t.byGroup) },
		"The group's module_defaults reach this module, where it used the default cluster.", "If that was meant, move the task out of their scope."},
	{"helm-version", nil, Differs, func(t *task) answer { return t.has("binary_path") },
		"binary_path must still exist, but the built-in Helm runs in its place.", "If it is a wrapper, move its settings to the task's options or environment."},
	{"helm-set", modules("helm", "helm_template"), Differs, func(t *task) answer {
		return t.each("set_values", func(item *yaml.Node) answer {
			isRaw := within(item, "value_type", func(text string) bool { return text != "raw" }).not()
			return min(isRaw, within(item, "value", forShell.MatchString))
		})
	}, "A raw item of set_values is no longer read as by a shell, so $NAME and a single backslash stay.", "Write the value that Helm should get, or use the env lookup."},
	{"helm-plugin-verify", modules("helm_plugin"), Fails, func(t *task) answer {
		return min(t.test("plugin_path", unsigned.MatchString), t.has("verify").not(), t.is("state", "absent", "latest").not())
	}, "A plugin from a git repository cannot be verified, so it is refused.", "If you trust it, set verify: false."},
	{"import-certs", modules("openshift_import_image"), Differs, func(t *task) answer { return t.has("validate_registry_certs").not() },
		"The registry's certificate is checked, where the tag was marked insecure.", "To skip the check, set validate_registry_certs: false."},
	{"groups-tls", modules("openshift_adm_groups_sync"), Differs, func(t *task) answer {
		isPlain := func(url string) bool { return strings.HasPrefix(url, "ldap://") }
		return min(within(t.args["sync_config"], "url", isPlain), within(t.args["sync_config"], "insecure", isTrue).not())
	}, "An ldap:// server must offer StartTLS with a trusted certificate.", "Give its ca, or set insecure: true."},
	{"prune-everything", modules("openshift_adm_prune_auth"), Fails, func(t *task) answer {
		narrowed := max(min(t.is("resource", "roles"), t.has("namespace")), min(t.is("resource", "roles").not(), t.has("name")))
		return max(narrowed, t.has("label_selectors")).not()
	}, "Pruning rights with nothing to narrow it is refused, where it took everything.", "Set label_selectors, or name, or for roles namespace."},
}

var (
	mayComeEmpty = regexp.MustCompile(`^\{\{\s*(lookup\(\s*["'](ansible\.builtin\.)?env["'][^)]*\)|.*\|\s*d(efault)?\(\s*(''|"")?\s*\))\s*\}\}$`)
	forShell     = regexp.MustCompile(`\$[{\w]|(^|[^\\])\\[^\\]`)
	unsigned     = regexp.MustCompile(`^(https?://|git@|ssh://).*([^z]|[^g]z)$`)
)

// picksCluster is true of the modules whose host and context act as those of k8s do.
func (t *task) picksCluster() answer {
	return known(!strings.HasPrefix(t.module, "helm") && !slices.Contains([]string{"openshift_auth", "k8s_auth", "kubeconfig"}, t.module))
}
