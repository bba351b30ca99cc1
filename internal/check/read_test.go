package check

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kubeplay"
)

func TestRunRejectsNamedFileWithoutTasks(t *testing.T) {
	const noPlaybook = "not a list of plays or tasks"
	for name, c := range map[string]struct{ text, want string }{
		"a play":               {text: "- hosts: all"},
		"an import":            {text: "- {name: All, import_playbook: a.yml}"},
		"tasks":                {text: "- {name: A, debug: {}, when: a, with_items: [b]}"},
		"an old include":       {text: "- {include: a.yml, static: false}"},
		"a block":              {text: "--- [{block: [], rescue: []}]"},
		"a Markdown fence":     {"```yml\n- hosts: all\n```", "yaml:"},
		"nothing":              {"---\n", noPlaybook},
		"a manifest":           {"kind: Pod", noPlaybook},
		"a play with no dash":  {"hosts: all\ntasks: [{k8s: {}}]", noPlaybook},
		"a play with no hosts": {"- {name: A, tasks: [{k8s: {}}]}", noPlaybook},
		"a list of words":      {"[a, b]", noPlaybook},
		"a list of manifests":  {"- {apiVersion: v1, kind: Pod}", noPlaybook},
		"requirements":         {"- {name: a, version: 1.0.0}", noPlaybook},
		"a vaulted file":       {"$ANSIBLE_VAULT;1.1;AES256\n6162", "Ansible Vault"},
	} {
		path := filepath.Join(writeFiles(t, map[string]string{"site.yml": c.text}), "site.yml")
		_, err := Run(t.Context(), kubeplay.Collection, []string{path})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestRunAcceptsEmptyRoleTaskFile(t *testing.T) {
	for _, text := range []string{"", "[]", "---\n# tasks file for web\n"} {
		if report, _ := checkFiles(t, map[string]string{"web/tasks/main.yml": text}, "web/tasks/main.yml"); report.Tasks != 0 {
			t.Errorf("%q has %d tasks", text, report.Tasks)
		}
	}
}

func TestRunSymlinkLoopCountsEachTaskOnce(t *testing.T) {
	files := map[string]string{
		"blue": "-> .", "green": "-> .", "roles/blue": "-> .", "roles/green": "-> .", "roles/alias": "-> web",
		"site.yml": `- {hosts: all, roles: [web, alias], tasks: [include_tasks: steps.yml]}
- import_playbook: blue/site.yml`,
		"steps.yml":                "- include_tasks: blue/steps.yml\n- include_tasks: green/steps.yml\n- k8s: {src: ftp://a}",
		"roles/web/meta/main.yml":  "dependencies: [blue/web, green/web]",
		"roles/web/tasks/main.yml": "- k8s: {src: ftp://a}",
	}
	want := []string{"roles/web/tasks/main.yml:1 fails ftp", "steps.yml:3 fails ftp"}
	for _, path := range []string{"site.yml", "."} {
		if report, got := checkFiles(t, files, path); report.Tasks != 2 || !slices.Equal(got, want) {
			t.Errorf("%s: got %d tasks and %q, want 2 and %q", path, report.Tasks, got, want)
		}
	}
}
