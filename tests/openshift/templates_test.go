//go:build integration

package openshift

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

func TestTemplatesAndImportsAgreeWithOc(t *testing.T) {
	t.Parallel()
	ns := testcluster.Namespace(t)
	env := map[string]string{"KUBECONFIG": e2e.OpenShift(t).Kubeconfig}
	oc := func(args ...string) string {
		return e2e.Play{Command: append([]string{testenv.Executable("oc", "oc"), "--namespace", ns}, args...), Env: env}.Pass(t)
	}
	template := filepath.Join(testenv.Root(), "tests", "playbooks", "openshift", "files", "shop-template.yml")
	values := e2e.TempFile(t, "shop.env",
		"# The shop\nexport NAME=shop # a note\n\nGREETING=\"say \\\"hi\\\"\\nto #1\"\nPASSWORD='a=$B c'\n")
	saved := filepath.Join(t.TempDir(), "rendered.json")

	oc("create", "configmap", "registries", "--from-literal",
		`images={"registry.test/shop/web:1": "one", "registry.test/shop/web:2": "two"}`)
	e2e.WantText(t, oc("import-image", "web", "--from", "registry.test/shop/web", "--all", "--confirm"), "imported",
		"registry.test/shop/web@sha256:")

	output := e2e.Play{
		Env:  env,
		Args: []string{"--diff"},
		// The key is a variable, because Ansible quotes the lines before a task that fails.
		Vars: map[string]any{"ns": ns, "file": template, "values_file": values, "saved": saved, "key": "BEGIN\nkey-material\nEND"},
		Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - community.okd.openshift_process: {src: "{{ file }}", parameter_file: "{{ values_file }}", parameters: {PORT: 8080, SPARE: x}}
      register: rendered
    - ansible.builtin.copy: {dest: "{{ saved }}", content: "{{ {'items': rendered.resources} | to_json }}"}
      diff: false
    - name: What oc imported is what we would
      community.okd.openshift_import_image: {namespace: "{{ ns }}", name: web, all: true}
      register: imported
      failed_when: imported is changed or imported.result[0].status.images | length != 2
    - name: No diff shows a key
      community.okd.openshift_route:
        {namespace: "{{ ns }}", service: web, port: 80, termination: edge, tls: {key: "{{ key }}"}}
    - name: Nor does a message, here of a path that is rejected
      community.okd.openshift_route:
        {namespace: "{{ ns }}", service: web, port: 80, path: key-material, termination: edge, tls: {key: "{{ key }}"}}
      ignore_errors: true
    - name: Nor does apply's copy
      community.okd.k8s:
        apply: true
        namespace: "{{ ns }}"
        definition: {apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: web}, spec: {tls: {key: new-key-material}}}
    - community.okd.openshift_route: {namespace: "{{ ns }}", name: web, state: absent}
`,
	}.Pass(t)
	e2e.WantText(t, output, "no parameter named SPARE", "******** (after)", "spec.path: Invalid value")
	e2e.WantNoText(t, output, "key-material")

	ours, err := os.ReadFile(saved)
	if err != nil {
		t.Fatal(err)
	}
	items := func(text string) []any {
		var list struct{ Items []any }
		if err := json.Unmarshal([]byte(text), &list); err != nil || len(list.Items) == 0 {
			t.Fatalf("no objects (%v) in:\n%s", err, text)
		}
		return list.Items
	}
	for _, local := range []string{"--local=true", "--local=false"} {
		theirs := oc("process", local, "--filename", template, "--param-file", values, "--param", "PORT=8080", "--output", "json")
		if difference := cmp.Diff(items(theirs), items(string(ours))); difference != "" {
			t.Errorf("oc process %s (-) and openshift_process (+) differ:\n%s", local, difference)
		}
	}
}
