package check

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay"
)

// writeFiles writes a project, in which the text "-> target" makes a symlink, and returns its directory.
func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		name = filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(name), 0o700)
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			err = errors.Join(err, os.Symlink(target, name))
		} else {
			err = errors.Join(err, os.WriteFile(name, []byte(text), 0o600))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// testCatalog is read once, since that takes far longer than a check.
var testCatalog = sync.OnceValues(func() (catalog, error) { return readCatalog(kubeplay.Collection) })

// checkFiles writes a project, checks one path in it, and returns each finding as FILE:LINE LEVEL RULE.
func checkFiles(t *testing.T, files map[string]string, path string) (Report, []string) {
	t.Helper()
	root := writeFiles(t, files)
	offered, err := testCatalog()
	if err != nil {
		t.Fatal(err)
	}
	report, err := checkPaths(t.Context(), offered, []string{filepath.Join(root, path)})
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, f := range report.Findings {
		found = append(found, strings.TrimSpace(fmt.Sprintf("%s:%d %s %s", strings.TrimPrefix(f.File, root+"/"), f.Line, f.Level, f.Rule)))
	}
	return report, found
}

// examples has tasks, and what is found in each: nothing, a level and a rule, or "?" for one that Jinja hides.
var examples = map[string]string{
	`k8s: {kind: Job, name: a, wait: true}`:                                     "differs job-wait",
	`k8s: {definition: [{kind: Pod}, {kind: Job}], wait: "yes"}`:                "differs job-wait",
	`k8s: {template: job.j2, wait: true}`:                                       "differs job-wait",
	`k8s: {inline: "{{ lookup('template', 'job.j2') }}", wait: true}`:           "differs job-wait",
	`k8s: kind=Job name={{ a | default('b c') }} wait=yes`:                      "differs job-wait",
	`action: {module: k8s, kind: Job, wait: true}`:                              "differs job-wait",
	`k8s: {kind: Job, wait: true, wait_condition: {type: Complete}}`:            "",
	`k8s: {kind: Job, wait: true, state: absent}`:                               "",
	`k8s: {definition: {kind: CronJob}, wait: true}`:                            "",
	`k8s: {definition: "{{ made }}"}`:                                           "",
	`k8s: {definition: "{{ made }}", wait: true}`:                               "?",
	`k8s: "{{ arguments }}"`:                                                    "?",
	`k8s: {src: "ftp://host/{{ name }}"}`:                                       "fails ftp",
	`k8s: {src: "{{ role_path }}/a.yml"}`:                                       "",
	`k8s: {src: "{{ address }}"}`:                                               "?",
	`k8s: {kind: Pod, colour: a}`:                                               "fails unknown-names",
	`kubernetes.core.k8s_magic: {}`:                                             "fails unknown-names",
	`k8s_facts: {kind: Pod}`:                                                    "fails unknown-names",
	`acme.app.k8s: {anything: 1}`:                                               "",
	`helm: {chart: {name: old}}`:                                                "",
	`k8s: {kind: Pod, context: ""}`:                                             "fails empty-values",
	`k8s: {kind: Pod, context: "{{ c | default('') }}"}`:                        "differs empty-values",
	`k8s: {kind: Pod, context: "{{ c | default(omit, true) }}"}`:                "?",
	`k8s: {kind: Node, name: "", delete_all: true, state: absent}`:              "fails empty-values",
	`k8s_rollback: {kind: Deployment, name: "", namespace: a}`:                  "fails empty-values",
	`kubernetes.core.helm: {name: a, context: ""}`:                              "differs empty-values",
	`helm_info: {name: a, context: ""}`:                                         "",
	`k8s: {kind: Pod, kubeconfig: "{{ lookup('env', 'A') }}"}`:                  "differs empty-values",
	`k8s_drain: {pod_selectors: "{{ a | default([]) }}"}`:                       "differs empty-values",
	`k8s: {kind: Node, state: absent, all: true, label_selectors: []}`:          "differs empty-values",
	`k8s: {kind: Secret, name: a, force: true, definition: {}}`:                 "differs empty-values",
	`k8s_info: {kind: Pod, wait: true}`:                                         "differs empty-wait",
	`{k8s_info: {kind: Pod, wait: true}, register: found}`:                      "",
	`k8s: {kind: Pod, state: absent, name: a}`:                                  "differs delete-namespace",
	`k8s: {kind: deploy, api: apps/v1, state: absent, name: a}`:                 "differs delete-namespace",
	`k8s: {kind: NetworkPolicies, state: absent, name: a}`:                      "differs delete-namespace",
	`k8s: {kind: clusterroles, state: absent, name: a}`:                         "",
	`k8s: {kind: FlowSchema, state: absent, label_selectors: [a=b]}`:            "",
	`k8s: {kind: csr, state: absent, definition: {metadata: {name: a}}}`:        "",
	`k8s: {kind: ClusterPolicy, api: kyverno.io/v1, state: absent, name: a}`:    "?",
	`k8s: {kind: Ingress, api: config.openshift.io/v1, state: absent, name: a}`: "?",
	`k8s: {kind: Node, api: longhorn.io/v1beta2, state: absent, name: a}`:       "?",
	`k8s: {kind: namespace, state: absent, name: a}`:                            "",
	`k8s: {kind: Pod, state: absent, all: true, all_namespaces: true}`:          "",
	`k8s: {kind: Node, state: absent, name: a, label_selectors: [a=b]}`:         "differs delete-selector",
	`k8s: {kind: Pod, state: patched, label_selectors: [a=b]}`:                  "fails patch-selector",
	`k8s: {state: patched, label_selectors: [a=b], patch_all: true}`:            "",
	`k8s: {state: patched, label_selectors: [a=b], src: a.yml}`:                 "?",
	`k8s_drain: {delete_options: {wait_timeout: 60}}`:                           "differs drain-timeout",
	`k8s_info: {kind: Pod, host: b}`:                                            "differs host-ignored",
	`k8s_scale: {src: two.yml, replicas: 0}`:                                    "differs scale-definitions",
	`helm: {chart_ref: a, reuse_values: true}`:                                  "differs helm-reuse",
	`helm: {chart_ref: a, reuse_values: true, reset_values: false}`:             "",
	`helm_plugin: {plugin_path: a, plugin_version: v1}`:                         "differs helm-plugin-version",
	`openshift_route: {service: a, wait: true}`:                                 "differs route-admission",
	`openshift_import_image: {all: true, validate_registry_certs: true}`:        "differs import-failure",
	`k8s: {apply: true, server_side_apply: {field_manager: a}}`:                 "differs server-side-move",
	`k8s: {state: absent, definition: {kind: Pod, metadata: {name: a}}}`:        "differs delete-namespace",
	`k8s: {state: absent, definition: {kind: Node, metadata: {name: a}}}`:       "",
	`k8s_rollback: {kind: Deployment, name: a}`:                                 "differs delete-namespace",
	`k8s_drain: {state: cordon, pod_selectors: []}`:                             "",
	`helm_plugin: {plugin_name: a, state: latest}`:                              "differs helm-plugin-version",
	`k8s: {src: login.sops.yml}`:                                                "fails sops",
	`k8s_info: {kind: Pod, api_key: a}`:                                         "differs api-key-alone",
	`k8s_info: {kind: Pod, api_key: a, host: b}`:                                "",
	`k8s: {kind: Pod, state: patched, apply: true}`:                             "differs patched-apply",
	`k8s: {kind: Pod, state: absent, label_selectors: [a=b]}`:                   "differs delete-namespace",
	`k8s: {kind: Pod, state: absent, all: true}`:                                "differs delete-namespace",
	`k8s: {kind: Namespace, state: absent, delete_all: true}`:                   "",
	`k8s: {validate: {version: "1.30"}}`:                                        "differs validate",
	`k8s_info: {kind: Pod, label_selectors: ['a = "b"']}`:                       "fails malformed",
	`k8s_info: {kind: Pod, label_selectors: ["a in (b, c)", "d={{ e }}"]}`:      "",
	`k8s_info: {kind: Pod, name: pod/web}`:                                      "fails refused-selector",
	`k8s_exec: {pod: a, impersonate_user: "26"}`:                                "differs exec-impersonate",
	`{k8s_exec: {pod: a}, check_mode: true}`:                                    "differs exec-check",
	`{k8s_exec: {pod: a}, check_mode: false}`:                                   "",
	`k8s_scale: {kind: Deployment, replicas: 0}`:                                "fails scale-refusals",
	`k8s_drain: {delete_options: {terminate_grace_period: 0}}`:                  "differs drain-options",
	`k8s_drain: {delete_options: {delete_emptydir_data: true}}`:                 "differs drain-options",
	`{k8s_taint: {name: a}, module_defaults: {group/k8s: {context: a}}}`:        "differs taint-group",
	`{openshift_build: {}, module_defaults: {group/community.okd.okd: {}}}`:     "differs okd-group",
	`helm: {chart_ref: a, binary_path: /bin/helm}`:                              "differs helm-version",
	`helm_template: {set_values: [{value: a=$HOME}]}`:                           "differs helm-set",
	`helm_template: {set_values: [{value: a=$HOME, value_type: string}]}`:       "",
	`helm_plugin: {plugin_path: "https://host/helm-env"}`:                       "fails helm-plugin-verify",
	`helm_plugin: {plugin_path: "https://host/helm-diff", verify: false}`:       "unneeded tools",
	`openshift_import_image: {name: a}`:                                         "differs import-certs",
	`openshift_adm_groups_sync: {config: {url: "ldap://host"}}`:                 "differs groups-tls",
	`openshift_adm_prune_auth: {resource: users}`:                               "fails prune-everything",
	`pip: {name: ["kubernetes>=12,<30", PyYAML]}`:                               "unneeded tools",
	`{package: {name: "{{ item }}"}, loop: [python3-kubernetes]}`:               "unneeded tools",
	`shell: python3 -m pip install --user openshift`:                            "unneeded tools",
	`get_url: {url: "https://get.helm.sh/helm-{{ v }}.tar.gz", dest: /tmp/}`:    "unneeded tools",
	`pip: {name: [kubernetes, boto3]}`:                                          "",
	`pip: {name: PyYAML}`:                                                       "",
	`dnf: {name: kubernetes}`:                                                   "",
}

func TestRunFindingForEachExample(t *testing.T) {
	for text, want := range examples {
		report, found := checkFiles(t, map[string]string{
			"role/tasks/main.yml": "- " + text, "role/templates/job.j2": "{% if a %}\nkind: Job\n{% endif %}",
			"role/files/two.yml":        "kind: Deployment\n---\nkind: StatefulSet\n",
			"role/files/login.sops.yml": "kind: Secret\nsops:\n  mac: ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]\n",
		}, "role")
		got := strings.ReplaceAll(strings.Join(found, ", "), "role/tasks/main.yml:1 ", "")
		if got == "" && report.Unchecked == 1 {
			got = "?"
		}
		if got != want || report.OK == strings.HasPrefix(want, "fails") {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestRulesMatchDifferencesPage(t *testing.T) {
	page, err := os.ReadFile("../../docs/differences.md")
	if err != nil {
		t.Fatal(err)
	}
	marked := map[string]bool{}
	implemented := map[string]bool{unknownNamesRule: true, importsRule: true, toolsRule: true}
	for _, match := range regexp.MustCompile(`(?m)^\| <a id="([^"]+)"></a>✓ `).FindAllSubmatch(page, -1) {
		marked[string(match[1])] = true
	}
	for _, r := range rules {
		implemented[r.id] = true
		if !slices.Contains(slices.Collect(maps.Values(examples)), string(r.level)+" "+r.id) {
			t.Errorf("the rule %s has no example", r.id)
		}
	}
	if diff := cmp.Diff(marked, implemented); diff != "" {
		t.Errorf("rows (-marked +ruled):\n%s", diff)
	}
}

func TestRunFollowsRolesAndIncludes(t *testing.T) {
	files := map[string]string{
		"site.yml": "\ufeff---\r\n- import_playbook: plays.yml\r\n",
		"plays.yml": `
- hosts: all
  check_mode: true
  module_defaults: {group/k8s: {host: there, client_cert: mine}}
  roles: [web]
  tasks:
    - block:
        - include_tasks: {file: more.yml}
      check_mode: false`,
		"more.yml": `- k8s_exec: {pod: a, api_key: !vault b}
- include_tasks: more.yml
- &a {block: [*a, k8s: {<<: {src: ftp://a}}]}`,
		"roles/web/meta/main.yml":      "dependencies: [{role: base}]",
		"roles/base/meta/main.yml":     "dependencies: [web]\ncollections: [kubernetes.core]",
		"roles/base/tasks/main.yml":    "# A comment.\n\n- name: Run\n  k8s_exec: {pod: a}\n- helm: {binary_path: a}",
		"roles/web/library/k8s_log.py": "import os\nfrom ansible_collections.kubernetes.core.plugins.module_utils.k8s import a",
		"roles/web/handlers/main.yml":  "- k8s_log: {own: option}",
		"plugins/action/a.py":          "from ansible_collections.kubernetes.core.plugins.action.k8s_info import a",
		"plugins/modules/b.py":         "from ansible_collections.kubernetes.core.plugins.modules.k8s import a",
		"broken.yml":                   "- k8s: {",
		"fenced.yml":                   "```yml\n- hosts: all\n  tasks:\n    - k8s: {}\n```",
		"template.yml":                 "- {% a %}",

		"collections/ansible_collections/kubernetes/core/a.yml": "- k8s_facts: {}",
	}
	reached := []string{
		"more.yml:3 fails ftp", "roles/base/tasks/main.yml:3 differs exec-check",
		"roles/base/tasks/main.yml:5 differs helm-version", "roles/web/library/k8s_log.py:2 differs imports",
	}
	all := slices.Concat(
		[]string{"broken.yml:1 unread", "fenced.yml:1 unread"},
		reached[:1],
		[]string{"plugins/modules/b.py:1 fails imports"},
		reached[1:],
	)
	for path, want := range map[string][]string{"site.yml": reached, ".": all} {
		if _, got := checkFiles(t, files, path); !slices.Equal(got, want) {
			t.Errorf("%s (-want +got):\n%s", path, cmp.Diff(want, got))
		}
	}
}
