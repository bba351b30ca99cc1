package module

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"kubeplay"
	"kubeplay/internal/ansible"
	"kubeplay/internal/task"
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

func TestEachOptionsStructMatchesItsDocumentation(t *testing.T) {
	for _, m := range modules {
		matchStruct(t, m.Name+": ", specOf(t, m.Name), m.Options)
	}
}

func matchStruct(t *testing.T, where string, spec ansible.Spec, structType reflect.Type) {
	t.Helper()
	fields := ansible.Fields(structType)
	if documented, bound := slices.Sorted(maps.Keys(spec)), slices.Sorted(maps.Keys(fields)); !slices.Equal(documented, bound) {
		t.Fatalf("%sdocumented are %v, bound are %v", where, documented, bound)
	}
	for name, option := range spec {
		matchType(t, where+name, option, fields[name].Type)
	}
}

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

// promised is an option as testdata/interface.yml gives it.
type promised struct {
	Type, Elements   string
	Default          any
	Required         bool
	NoLog            bool `yaml:"no_log"`
	Aliases, Choices []string
	Options          map[string]promised
}

func TestEachModuleTakesWhatPlaybooksGiveTheIncumbent(t *testing.T) {
	text, err := os.ReadFile("testdata/interface.yml")
	if err != nil {
		t.Fatal(err)
	}
	var all struct {
		ClusterOptions map[string]promised `yaml:"cluster_options"`
		Module         map[string]struct {
			ClusterOptions    bool `yaml:"cluster_options"`
			Options           map[string]promised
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
		matchPromise(t, name+": ", want.Options, specOf(t, name), m.Options)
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

func matchPromise(t *testing.T, where string, want map[string]promised, spec ansible.Spec, goType reflect.Type) {
	t.Helper()
	for goType.Kind() != reflect.Struct {
		goType = goType.Elem()
	}
	for name, p := range want {
		got := spec[name]
		field := ansible.Fields(goType)[name]
		same := (got.Type == p.Type || name == "src" && got.Type == "raw") && got.Elements == p.Elements && (p.Required || !got.Required) &&
			strings.EqualFold(fmt.Sprint(got.Default), fmt.Sprint(p.Default)) && includes(got.Aliases, p.Aliases) && includes(got.Choices, p.Choices)
		if !same {
			t.Errorf("%s%s: want %+v, got %+v", where, name, p, got)
			continue
		}
		if p.NoLog && p.Type == "str" && field.Tag.Get("secret") != "true" {
			t.Errorf("%s%s must be secret", where, name)
		}
		if p.Options != nil {
			matchPromise(t, where+name+".", p.Options, got.Suboptions, field.Type)
		}
	}
}

func includes(all, some []string) bool {
	return !slices.ContainsFunc(some, func(one string) bool {
		return !slices.ContainsFunc(all, func(other string) bool { return strings.EqualFold(one, other) })
	})
}

func TestRuntimeRoutesEachModule(t *testing.T) {
	routing, _ := kubeplay.Collection.ReadFile("meta/runtime.yml")
	for _, name := range Names() {
		if !strings.Contains(string(routing), " "+name+": {action_plugin: kubeplay.core.task}") {
			t.Errorf("meta/runtime.yml does not route %s", name)
		}
	}
}

func TestPluginUtilsNameTheBinarysVersion(t *testing.T) {
	paths, err := fs.Glob(kubeplay.Collection, "plugins/plugin_utils/*.py")
	if err != nil {
		t.Fatal(err)
	}
	namesVersion := func(path string) bool {
		text, _ := kubeplay.Collection.ReadFile(path)
		return strings.Contains(string(text), fmt.Sprintf("\nVERSION = %q\n", kubeplay.Version))
	}
	if !slices.ContainsFunc(paths, namesVersion) {
		t.Errorf("no file in plugin_utils sets VERSION to %s", kubeplay.Version)
	}
}
