//go:build integration

package docs

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kubeplay/internal/module"
	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/reference"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

var update = flag.Bool("update", false, "regenerate docs/reference")

// documentedPlugins lists, by plugin type, the names that have a page in docs/reference.
var documentedPlugins = map[string][]string{
	"module": module.Names(), "lookup": {"k8s", "kustomize"}, "filter": {"k8s_config_resource_name"},
	"inventory": {"k8s", "openshift"}, "connection": {"kubectl", "oc", "kubernetes"}, "callback": {"summary"},
}

// ansibleDoc returns the documentation of each of documentedPlugins, as ansible-doc reads it.
func ansibleDoc(t *testing.T) (plugins []reference.Plugin) {
	t.Helper()
	ansible := testenv.Ansible{Toolset: testenv.Newest, Home: t.TempDir(), Collections: e2e.Installed(t).Collections}
	for kind, names := range documentedPlugins {
		command := ansible.Command(t.Context(), "ansible-doc", "--json", "--type", kind)
		for _, name := range names {
			command.Args = append(command.Args, "kubeplay.core."+name)
		}
		output, err := command.Output()
		testfaults.Must(t, err)
		var pages map[string]reference.Plugin
		testfaults.Must(t, json.Unmarshal(output, &pages))
		for _, name := range names {
			plugin, found := pages["kubeplay.core."+name]
			plugin.Kind = kind
			plugin.Name = name
			if !found {
				t.Fatalf("ansible-doc does not show the %s %s", kind, name)
			}
			plugins = append(plugins, plugin)
		}
	}
	return plugins
}

func TestReferenceMatchesAnsibleDoc(t *testing.T) {
	t.Parallel()
	plugins := ansibleDoc(t)
	dir := filepath.Join(testenv.Root(), "docs", "reference")
	for _, plugin := range plugins {
		if plugin.Kind == "module" {
			wantCompleteDocs(t, plugin)
		}
	}
	pages := reference.Pages(plugins)
	if *update {
		testfaults.Must(t, os.RemoveAll(dir))
		testfaults.Must(t, os.Mkdir(dir, 0o755))
		for name, text := range pages {
			testfaults.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		}
	}
	entries, _ := os.ReadDir(dir)
	if len(entries) != len(pages) {
		t.Errorf("docs/reference has %d pages, and should have %d: run `make reference`", len(entries), len(pages))
	}
	for name, want := range pages {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("docs/reference/%s is out of date: run `make reference`", name)
		}
	}
}

// wantCompleteDocs fails the test unless a module documents its options, attributes, an example, and results with samples.
func wantCompleteDocs(t *testing.T, plugin reference.Plugin) {
	t.Helper()
	attributes := plugin.Doc.Attributes
	hasAttributes := attributes["check_mode"].Support != "" && attributes["diff_mode"].Support != ""
	hasExample := strings.Contains(plugin.Examples, plugin.Name+":")
	if len(plugin.Doc.Options) == 0 || len(plugin.Return) == 0 || !hasAttributes || !hasExample {
		t.Errorf("%s lacks options, results, attributes or an example", plugin.Name)
	}
	var wantSamples func(prefix string, results map[string]reference.Entry)
	wantSamples = func(prefix string, results map[string]reference.Entry) {
		for _, name := range slices.Sorted(maps.Keys(results)) {
			if results[name].Sample == nil {
				t.Errorf("the result %s%s has no sample", prefix, name)
			}
			wantSamples(fmt.Sprint(prefix, name, "."), results[name].Contains)
		}
	}
	wantSamples(plugin.Name+".", plugin.Return)
}

func TestAnsibleDocShowsDropInName(t *testing.T) {
	t.Parallel()
	e2e.WantText(t, e2e.Play{Command: []string{"ansible-doc", "kubernetes.core.k8s"}}.Pass(t), "server_side_apply", "EXAMPLES")
}
