package plugin

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/manifest/kustomize"
)

func TestLookupArgsDropsUnknownAndNull(t *testing.T) {
	spec := ansible.Spec{"kind": {}, "namespace": {}, "resource_name": {Aliases: []string{"name"}}}
	args := &ansible.Value{Any: map[string]any{"kind": "Pod", "name": "web", "namespace": nil, "colour": "red"}}
	var log notice.Log
	got := lookupArgs(notice.With(t.Context(), &log), spec, args)
	if diff := cmp.Diff(map[string]any{"kind": "Pod", "name": "web"}, got); diff != "" {
		t.Error(diff)
	}
	if warnings := log.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "no option colour") {
		t.Errorf("got the warnings %q", warnings)
	}
}

func TestKustomizeVariables(t *testing.T) {
	for name, c := range map[string]struct {
		environment any
		want        []string
		wantError   string
	}{
		"not set":               {},
		"a dict":                {environment: map[string]any{"A": nil}, want: []string{"A="}},
		"a string":              {environment: "A=1 B='x y'", want: []string{"A=1", "B=x y"}},
		"a word without a name": {environment: "=1", wantError: "key=value"},
		"a list":                {environment: []any{"A=1"}, wantError: "key=value"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := kustomizeOptions{Environment: c.environment}.variables()
			checkError(t, err, c.wantError)
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestKustomizeReadOptDirs(t *testing.T) {
	directory := t.TempDir()
	kubectl := filepath.Join(directory, "kubectl")
	if err := os.WriteFile(kubectl, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	var build kustomize.Options
	o := kustomizeOptions{OptDirs: []any{t.TempDir(), directory, "--load-restrictor", "LoadRestrictionsNone"}}
	checkError(t, o.readOptDirs(&build), "")
	if build.Binary != kubectl || !slices.Equal(build.Flags, []string{"--load-restrictor", "LoadRestrictionsNone"}) {
		t.Errorf("got the executable %q and the flags %q", build.Binary, build.Flags)
	}
}
