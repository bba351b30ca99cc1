package k8s

import (
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/manifest/configmap"
)

func TestConfigFillData(t *testing.T) {
	literals := map[string]any{"a": "b"}
	for name, c := range map[string]struct {
		options                 k8sConfigOptions
		wantKeepKeys, wantError string
	}{
		"literals":                  {options: k8sConfigOptions{Literals: literals}},
		"no keys on purpose":        {options: k8sConfigOptions{Literals: map[string]any{}}},
		"no source":                 {wantError: "one of the following is required"},
		"one empty source of two":   {options: k8sConfigOptions{Literals: literals, Files: []string{}}, wantKeepKeys: "files is empty"},
		"only an empty source":      {options: k8sConfigOptions{EnvFiles: []string{}}, wantError: "env_files is empty"},
		"an empty directory option": {options: k8sConfigOptions{Directory: new("")}, wantError: "a path in directory"},
		"generate in a ConfigMap":   {options: k8sConfigOptions{Generate: map[string]any{"a": nil}}, wantError: "set kind: Secret"},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.Kind = "ConfigMap"
			object := &unstructured.Unstructured{Object: map[string]any{"kind": "ConfigMap"}}
			keepKeys, err := c.options.fillData(t.Context(), taskWith(nil), object)
			checkError(t, keepKeys, c.wantKeepKeys)
			checkError(t, err, c.wantError)
		})
	}
}

func TestIsSafeToQuote(t *testing.T) {
	inDirectory := filepath.Join(t.TempDir(), "missing")
	for name, c := range map[string]struct {
		file       configmap.File
		item, kind string
		want       bool
	}{
		"a ConfigMap's item":                {item: "a=b", kind: "ConfigMap", want: true},
		"several lines":                     {item: "a\nb", kind: "ConfigMap"},
		"a file name":                       {file: configmap.File{Path: "tls.crt"}, item: "tls.crt", kind: "Secret", want: true},
		"a path in a directory that exists": {file: configmap.File{Path: inDirectory}, item: inDirectory, kind: "Secret", want: true},
		"a key and a value": {
			file: configmap.File{Key: "password", Path: "hunter.two"},
			item: "password=hunter.two",
			kind: "Secret",
		},
	} {
		if got := isSafeToQuote(c.file, c.item, c.kind); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestParseGenerateSpec(t *testing.T) {
	defaults := configmap.Generator{Length: 32, Characters: configmap.Alphanumerics}
	for name, c := range map[string]struct {
		spec      any
		want      configmap.Generator
		wantError string
	}{
		"null": {want: defaults},
		"all keys": {
			spec: map[string]any{"length": "8", "characters": "ab", "rotate": true},
			want: configmap.Generator{Length: 8, Characters: "ab", Rotate: true},
		},
		"false as text":   {spec: map[string]any{"rotate": "False"}, want: defaults},
		"an empty rotate": {spec: map[string]any{"rotate": ""}, wantError: "true or false"},
		"a null rotate":   {spec: map[string]any{"rotate": nil}, wantError: "true or false"},
		"a period":        {spec: map[string]any{"rotate": "30d"}, wantError: "true or false"},
		"a number":        {spec: int64(8), wantError: "give a mapping"},
		"a fraction":      {spec: map[string]any{"length": 1.5}, wantError: "whole number"},
		"unquoted digits": {spec: map[string]any{"characters": int64(123)}, wantError: "quote it"},
		"an unknown key":  {spec: map[string]any{"size": int64(8)}, wantError: `"size"`},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := parseGenerateSpec("", c.spec)
			checkError(t, err, c.wantError)
			if err == nil && *got != c.want {
				t.Errorf("got %+v, want %+v", *got, c.want)
			}
		})
	}
}
