package reference

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"B(never)":                    "**never**",
		"C(default(omit))":            "`default(omit)`",
		"M(kubeplay.core.k8s)":        "[k8s](k8s.md)",
		"P(kubeplay.core.k8s#lookup)": "[k8s](lookup-k8s.md)",
		"M(ansible.builtin.uri)":      "`ansible.builtin.uri`",
		"RBAC(s)":                     "RBAC(s)",
	} {
		if got := markdown(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestPages(t *testing.T) {
	const host = `"host": {"type": "str", "description": "The server."}`
	var plugins []Plugin
	err := json.Unmarshal([]byte(`[
		{"kind": "module", "name": "k8s_cluster_info", "doc": {"options": {`+host+`}}},
		{"kind": "module", "name": "k8s_token", "doc": {"short_description": "Get a token", "options": {`+host+`,
			"bound": {"type": "dict", "required": true, "description": ["One.", "A | B."], "suboptions": {
				"kinds": {"type": "list", "elements": "str", "default": [ "Pod" ], "description": "Kinds.", "aliases": ["kind"]}}}}}},
		{"kind": "lookup", "name": "kustomize", "doc": {"options": {"dir": {"type": "path", "description": "Where."}}}}
	]`), &plugins)
	if err != nil {
		t.Fatal(err)
	}
	pages := Pages(plugins)
	for name, c := range map[string]struct {
		page, text string
		present    bool
	}{
		"the index":                   {"README.md", "| [k8s_token](k8s_token.md) | module | Get a token |\n", true},
		"a shared option":             {clusterPage, "| `host` | str |  | The server. |\n", true},
		"a shared option is not kept": {"k8s_token.md", "`host`", false},
		"a link to shared options":    {"k8s_token.md", clusterPage, true},
		"no link without them":        {"lookup-kustomize.md", clusterPage, false},
		"a required option":           {"k8s_token.md", "| `bound` | dict | required | One. A \\| B. |\n", true},
		"a suboption": {
			"k8s_token.md", "| `bound.kinds` | list of str | `[\"Pod\"]` | Kinds. Also named `kind`. |\n", true,
		},
	} {
		if pages[c.page] == "" || strings.Contains(pages[c.page], c.text) != c.present {
			t.Errorf("%s: want present=%t for %q in:\n%s", name, c.present, c.text, pages[c.page])
		}
	}
}
