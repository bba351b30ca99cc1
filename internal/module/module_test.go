package module

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"kubeplay"
	"kubeplay/internal/ansible"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

func moduleNamed(t *testing.T, name string) task.Module {
	t.Helper()
	i := slices.IndexFunc(modules, func(m task.Module) bool { return m.Name == name })
	if i < 0 {
		t.Fatalf("there is no module %s", name)
	}
	return modules[i]
}

func specOf(t *testing.T, name string) ansible.Spec {
	t.Helper()
	spec, err := moduleNamed(t, name).Spec()
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestOptionsStructsMatchDocumentation(t *testing.T) {
	for _, m := range modules {
		matchStruct(t, m.Name+": ", specOf(t, m.Name), m.Options)
	}
}

// matchStruct checks that a struct has a field of the matching type for each documented option, and no other.
func matchStruct(t *testing.T, where string, spec ansible.Spec, structType reflect.Type) {
	t.Helper()
	fields := ansible.Fields(structType)
	documented := slices.Sorted(maps.Keys(spec))
	bound := slices.Sorted(maps.Keys(fields))
	if !slices.Equal(documented, bound) {
		t.Fatalf("%sdocumented are %v, bound are %v", where, documented, bound)
	}
	for name, option := range spec {
		matchType(t, where+name, option, fields[name].Type)
	}
}

// matchType checks that a Go type can hold an option of the documented type.
func matchType(t *testing.T, where string, option ansible.Option, goType reflect.Type) {
	t.Helper()
	kinds := map[string]reflect.Kind{
		"str": reflect.String, "path": reflect.String, "bool": reflect.Bool, "int": reflect.Int64,
		"list": reflect.Slice, "dict": reflect.Map, "raw": reflect.Interface,
	}
	switch {
	case goType.Kind() == reflect.Pointer:
		matchType(t, where, option, goType.Elem())
	case option.Type == "dict" && goType.Kind() == reflect.Struct:
		matchStruct(t, where+".", option.Suboptions, goType)
	case goType.Kind() != kinds[option.Type]:
		t.Errorf("%s is documented as %s, and bound as %s", where, option.Type, goType)
	case option.Type == "list":
		matchType(t, where, ansible.Option{Type: option.Elements, Suboptions: option.Suboptions}, goType.Elem())
	}
}

// incumbentOption is an option of kubernetes.core or community.okd, as testdata/interface.yml describes it.
type incumbentOption struct {
	Type, Elements   string
	Default          any
	Required         bool
	NoLog            bool `yaml:"no_log"`
	Aliases, Choices []string
	Options          map[string]incumbentOption
}

func TestOptionsMatchIncumbentInterface(t *testing.T) {
	text, err := os.ReadFile("testdata/interface.yml")
	if err != nil {
		t.Fatal(err)
	}
	var all struct {
		ClusterOptions map[string]incumbentOption `yaml:"cluster_options"`
		Module         map[string]struct {
			ClusterOptions    bool `yaml:"cluster_options"`
			Options           map[string]incumbentOption
			MutuallyExclusive [][]string `yaml:"mutually_exclusive"`
		}
	}
	if err := yaml.Unmarshal(text, &all); err != nil {
		t.Fatal(err)
	}
	matched := 0
	for fullName, want := range all.Module {
		name := strings.NewReplacer("community.okd.k8s", "okd_k8s", "community.okd.", "", "kubernetes.core.", "").Replace(fullName)
		if !slices.Contains(Names(), name) {
			continue
		}
		m := moduleNamed(t, name)
		matched++
		if want.ClusterOptions {
			maps.Copy(want.Options, all.ClusterOptions)
		}
		matchIncumbent(t, name+": ", want.Options, specOf(t, name), m.Options)
		for _, clash := range want.MutuallyExclusive {
			if !slices.ContainsFunc(m.Rules.MutuallyExclusive, func(ours []string) bool { return slices.Equal(ours, clash) }) {
				t.Errorf("%s: %v must be mutually exclusive", name, clash)
			}
		}
	}
	if matched == 0 {
		t.Error("no module was compared")
	}
}

// matchIncumbent checks that each of the incumbent's options exists here, and accepts at least what it accepts there.
func matchIncumbent(t *testing.T, where string, incumbent map[string]incumbentOption, spec ansible.Spec, goType reflect.Type) {
	t.Helper()
	for goType.Kind() != reflect.Struct {
		goType = goType.Elem()
	}
	for name, want := range incumbent {
		got := spec[name]
		field := ansible.Fields(goType)[name]
		// src also takes a list here, so its type is raw.
		sameType := (got.Type == want.Type || name == "src" && got.Type == "raw") && got.Elements == want.Elements
		sameDefault := strings.EqualFold(fmt.Sprint(got.Default), fmt.Sprint(want.Default))
		newlyRequired := got.Required && !want.Required
		if !sameType || !sameDefault || newlyRequired || !includes(got.Aliases, want.Aliases) || !includes(got.Choices, want.Choices) {
			t.Errorf("%s%s: want %+v, got %+v", where, name, want, got)
			continue
		}
		if want.NoLog && want.Type == "str" && field.Tag.Get("secret") != "true" {
			t.Errorf("%s%s must be secret", where, name)
		}
		if want.Options != nil {
			matchIncumbent(t, where+name+".", want.Options, got.Suboptions, field.Type)
		}
	}
}

// includes reports whether all has every item of some, ignoring case.
func includes(all, some []string) bool {
	return !slices.ContainsFunc(some, func(one string) bool {
		return !slices.ContainsFunc(all, func(other string) bool { return strings.EqualFold(one, other) })
	})
}

// A module states its rules itself, so this test catches one that forgets those of the cluster options.
func TestEmptyRulesStartWithClusterRules(t *testing.T) {
	sameRule := func(a, b ansible.EmptyRule) bool {
		return slices.Equal(a.Options, b.Options) && a.Effect == b.Effect && a.Outcome == b.Outcome
	}
	for _, m := range modules {
		var want []ansible.EmptyRule
		spec := specOf(t, m.Name)
		switch {
		case spec["impersonate_user"].Type != "":
			want = options.ClusterRules
		case spec["release_name"].Type != "" && m.Name != "helm_template":
			want = options.HelmClusterRules
		}
		if len(m.Rules.Empty) < len(want) || !slices.EqualFunc(m.Rules.Empty[:len(want)], want, sameRule) {
			t.Errorf("the empty-value rules of %s must start with those of its cluster options", m.Name)
		}
	}
}

func TestEmptyRulesNameDocumentedOptions(t *testing.T) {
	for _, m := range modules {
		spec := specOf(t, m.Name)
		for _, rule := range m.Rules.Empty {
			for _, option := range rule.Options {
				if _, documented := spec[option]; !documented {
					t.Errorf("%s has a rule for %s, which is not one of its options", m.Name, option)
				}
			}
		}
	}
}

// task.ReadOnly is found by a type assertion, so a method with another name or signature would go unnoticed.
func TestReadOnlyModules(t *testing.T) {
	var got []string
	for _, name := range Names() {
		if reflect.PointerTo(moduleNamed(t, name).Options).Implements(reflect.TypeFor[task.ReadOnly]()) {
			got = append(got, name)
		}
	}
	want := []string{
		"helm_info", "k8s_cluster_info", "k8s_cp", "k8s_info", "k8s_log", "k8s_port_forward", "k8s_uri",
		"openshift_process", "openshift_registry_info",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNamesListsEachDocumentedModuleOnce(t *testing.T) {
	paths, err := fs.Glob(kubeplay.Collection, "plugins/modules/[a-z]*.py")
	if err != nil {
		t.Fatal(err)
	}
	var want []string
	for _, file := range paths {
		// remote_task only carries other modules' tasks to a remote host.
		if name := strings.TrimSuffix(path.Base(file), ".py"); name != "remote_task" {
			want = append(want, name)
		}
	}
	slices.Sort(want)
	if got := Names(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAccessAppliesDefaultsAndVariables(t *testing.T) {
	t.Setenv("K8S_AUTH_CONTEXT", "from-variable")
	access, err := Access(t.Context(), map[string]any{"kubeconfig": "/a/config"}, &redact.Mask{})
	if err != nil {
		t.Fatal(err)
	}
	if access.Context != "from-variable" || !slices.Equal(access.KubeconfigPaths, []string{"/a/config"}) || access.RequestTimeout <= 0 {
		t.Errorf("got %+v", access)
	}
}

func TestRuntimeRoutesEachModule(t *testing.T) {
	routing, _ := kubeplay.Collection.ReadFile("meta/runtime.yml")
	for _, name := range Names() {
		if !strings.Contains(string(routing), " "+name+": {action_plugin: kubeplay.core.task}") {
			t.Errorf("meta/runtime.yml does not route %s", name)
		}
	}
}

func TestVersionMatchesPlugins(t *testing.T) {
	paths, err := fs.Glob(kubeplay.Collection, "plugins/plugin_utils/*.py")
	if err != nil {
		t.Fatal(err)
	}
	namesVersion := func(file string) bool {
		text, _ := kubeplay.Collection.ReadFile(file)
		return strings.Contains(string(text), fmt.Sprintf("\nVERSION = %q\n", kubeplay.Version))
	}
	if !slices.ContainsFunc(paths, namesVersion) {
		t.Errorf("no file in plugin_utils sets VERSION to %s", kubeplay.Version)
	}
}
