package manifest

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/tests/rig/testvalue"
)

func TestObjectsAppliesDefaultsAndFlattensLists(t *testing.T) {
	all := Defaults{APIVersion: "v1", Kind: "Pod", Name: "n", Namespace: "ns"}
	for _, test := range []struct {
		text     string
		defaults Defaults
		want     string
	}{
		{"{spec: {}}", all, "v1 Pod ns/n"},
		{"{metadata: {name: ~, namespace: ''}}", all, "v1 Pod ns/n"},
		{"{apiVersion: x/v2, kind: A, metadata: {name: a, namespace: b}}", all, "x/v2 A b/a"},
		{"{kind: A}", Defaults{GenerateName: "g-"}, " A /g-"},
		{"[{kind: A}, ~, {kind: B}]", all, "v1 A ns/n, v1 B ns/n"},
		{"{kind: List, items: [{kind: A}, {kind: List, items: [{apiVersion: x/v2, kind: B}]}]}", all, "v1 A ns/n, x/v2 B ns/n"},
		{"{kind: List}", all, ""},
		{"{kind: PodList, items: ~}", all, ""},
		{"{apiVersion: apps/v1, kind: DeploymentList, items: [{metadata: {name: a}}]}", all, "apps/v1 Deployment ns/a"},
		{"{items: [{metadata: {name: a}}]}", Defaults{APIVersion: "v1", Kind: "PodList"}, "v1 Pod /a"},
		{"{apiVersion: x.io/v1, kind: AllowList, metadata: {name: a}, spec: {}}", all, "x.io/v1 AllowList ns/a"},
		{"{apiVersion: x.io/v1, kind: AllowList, metadata: {name: a}, items: [{ip: b}]}", all, "x.io/v1 AllowList ns/a"},
		{"{apiVersion: x.io/v1, kind: AllowList, items: []}", all, "x.io/v1 AllowList ns/n"},
		{"{apiVersion: x.io/v1, kind: AllowListList, items: [{metadata: {name: a}, items: [b]}]}", Defaults{}, "x.io/v1 AllowList /a"},
	} {
		documents := testvalue.Documents(t, test.text)
		objects, err := Objects("app.yml", documents, test.defaults)
		var got []string
		for _, o := range objects {
			got = append(got, o.GetAPIVersion()+" "+o.GetKind()+" "+o.GetNamespace()+"/"+o.GetName()+o.GetGenerateName())
		}
		if err != nil || strings.Join(got, ", ") != test.want {
			t.Errorf("%s: got %q, %v; want %q", test.text, got, err, test.want)
		}
		if diff := cmp.Diff(testvalue.Documents(t, test.text), documents); diff != "" {
			t.Errorf("%s was changed: %s", test.text, diff)
		}
	}
}

func TestObjectsRejectsMalformedDocuments(t *testing.T) {
	for text, want := range map[string]string{
		"{kind: A}\n---\nhunter2":        "app.yml: object 2: expected a mapping",
		"metadata: hunter2":              "metadata must be a mapping, but is a string",
		"metadata: {name: 123}":          "metadata.name must be a string, but is a number",
		"metadata: {namespace: no}":      "metadata.namespace must be a string, but is a boolean",
		"metadata: {labels: [a]}":        "metadata.labels must be a mapping, but is a list",
		"kind: [A]":                      "kind must be a string",
		"{kind: List, items: {a: b}}":    "items must be a list, but is a mapping",
		"{kind: List, items: [hunter2]}": "item 1: expected a mapping",
	} {
		_, err := Objects("app.yml", testvalue.Documents(t, text), Defaults{})
		testvalue.WantError(t, err, want)
	}
}

func TestFromValue(t *testing.T) {
	mapping := map[string]any{"a": json.Number("1"), "b": []any{2, json.Number("0.5")}}
	got, err := FromValue(t.Context(), "definition", []any{mapping, nil, map[string]any{}, "c: 1\n---\nd: on"})
	want := []any{map[string]any{"a": int64(1), "b": []any{int64(2), 0.5}}, map[string]any{"c": int64(1)}, map[string]any{"d": true}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	_, err = FromValue(t.Context(), "definition", true)
	testvalue.WantError(t, err, "definition: expected a mapping, YAML text or a list of those, but found a boolean")
	_, err = FromValue(t.Context(), "definition", []any{mapping, "a: ["})
	testvalue.WantError(t, err, "definition, item 2: document 1")
}
