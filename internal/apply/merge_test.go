package apply

import (
	"errors"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestMergePatchThreeWay(t *testing.T) {
	for name, c := range map[string]struct{ previous, desired, live, want string }{
		"no change":          {"a: 1", "a: 1", "a: 1, other: 2", ""},
		"a dropped field":    {"a: 1, b: 2", "a: 1", "a: 1, b: 2, other: 3", "b: null"},
		"drift":              {"a: 1", "a: 1", "a: 2", "a: 1"},
		"a list is replaced": {"a: [1]", "a: [2]", "a: [1, 3]", "a: [2]"},
	} {
		t.Run(name, func(t *testing.T) {
			patch, err := MergePatchThreeWay(parse(t, c.previous), parse(t, c.desired), parse(t, c.live))
			if err != nil {
				t.Fatal(err)
			}
			wantFields(t, patch, c.want)
		})
	}
}

func TestDropOtherKeys(t *testing.T) {
	for name, c := range map[string]struct {
		patch, live, want string
		drops             bool
	}{
		"one of two keys": {"data: {a: new}", "data: {a: old, b: old}", "data: {a: new, b: null}", true},
		"every key":       {"", "data: {a: old}", "data: {a: null}", true},
		"an addition":     {"data: {a: new, b: new}", "data: {a: old}", "data: {a: new, b: new}", false},
		"no keys at all":  {"", "", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			patch := parse(t, c.patch).Object
			if drops := dropOtherKeys(patch, parse(t, c.live).Object, "data"); drops != c.drops {
				t.Errorf("got %v, want %v", drops, c.drops)
			}
			wantFields(t, patch, c.want)
		})
	}
}

func TestMergeExactFieldsGuards(t *testing.T) {
	for name, c := range map[string]struct{ live, want string }{
		"a set's parent":              {"metadata: {labels: {" + SetIDLabel + ": id}}", "it is the parent of a set"},
		"a key that would be removed": {"data: {other: x}", "keep the keys"},
	} {
		t.Run(name, func(t *testing.T) {
			a := &Applier{ExactFields: []string{"data"}, KeepKeys: errors.New("keep the keys")}
			it := itemOf(t, "data: {a: b}")
			it.Live = parse(t, c.live)
			if _, err := a.merge(t.Context(), it, writeOptions{}); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestFoldStringData(t *testing.T) {
	const secret = "apiVersion: v1, kind: Secret, "
	for name, c := range map[string]struct{ given, want string }{
		"stringData overrides data": {secret + "stringData: {a: hi}, data: {a: b2xk, b: b2xk}", secret + "data: {a: aGk=, b: b2xk}"},
		"a null":                    {secret + "stringData: {a: null}", secret + "data: {a: ''}"},
		"a number":                  {secret + "stringData: {a: 1}", secret + "stringData: {a: 1}"},
		"another kind":              {"kind: Lamp, stringData: {a: hi}", "kind: Lamp, stringData: {a: hi}"},
	} {
		t.Run(name, func(t *testing.T) {
			given := parse(t, c.given).Object
			wantFields(t, foldStringData(given), c.want)
			wantFields(t, given, c.given)
		})
	}
}

func TestWithLastApplied(t *testing.T) {
	const ours = `{"data":{"a":"b"},"metadata":{"name":"x"}}`
	const kubectls = `{"metadata": {"annotations": {}, "name": "x", "namespace": "shop"}, "data": {"a": "b"}}`
	for name, c := range map[string]struct{ existing, want string }{
		"no annotation":                {"", ours},
		"another definition":           {`{"data":{"a":"old"},"metadata":{"name":"x"}}`, ours},
		"the same in kubectl's format": {kubectls, kubectls},
	} {
		t.Run(name, func(t *testing.T) {
			live := &unstructured.Unstructured{}
			live.SetAnnotations(map[string]string{lastAppliedKey: c.existing})
			a := &Applier{Strategy: ClientSide, hooks: noHooks{}}
			annotated, err := a.withLastApplied(parse(t, "metadata: {name: x}, data: {a: b}"), live)
			if err != nil {
				t.Fatal(err)
			}
			if got := annotated.GetAnnotations()[lastAppliedKey]; got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestOperationsApplied(t *testing.T) {
	for name, c := range map[string]struct {
		live           string
		applied, fails bool
	}{
		"as it was":          {live: "metadata: {uid: u}, list: [a]"},
		"patched":            {live: "metadata: {uid: u}, list: [a, b]", applied: true},
		"changed by another": {live: "metadata: {uid: u}, list: [a, b, c]", fails: true},
		"recreated":          {live: "metadata: {uid: other}, list: [a]", fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			a := &Applier{Strategy: JSONPatch, Operations: []map[string]any{{"op": "add", "path": "/list/-", "value": "b"}}}
			it := itemOf(t, "")
			it.Live = parse(t, c.live)
			applied, err := a.operationsApplied(it, parse(t, "metadata: {uid: u}, list: [a]"))
			if applied != c.applied || (err != nil) != c.fails {
				t.Errorf("got %v, %v", applied, err)
			}
		})
	}
}

func TestApplyOperationsErrorHidesValue(t *testing.T) {
	operations := []map[string]any{{"op": "remove", "path": "/a"}, {"op": "test", "path": "/b", "value": "hunter2"}}
	_, err := applyOperations(parse(t, "a: 1, b: secret"), operations)
	if want := "operation 2 (test /b) does not hold for the live object"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %q", err, want)
	}
}
