package helm

import (
	"reflect"
	"slices"
	"testing"

	"kubeplay/tests/rig/testvalue"
)

func TestObjects(t *testing.T) {
	for _, test := range []struct {
		name, manifest string
		want           []string
	}{
		{"sorted", "{kind: B, metadata: {name: a}}\n---\n{kind: A, metadata: {name: b, namespace: ns}}", []string{"A ns b", "B  a"}},
		{"only a comment", "---\n# Source: app/templates/a.yaml\n", nil},
		{"a generated name", "{kind: Job, metadata: {generateName: job-}}", []string{"Job  job-"}},
		{"a list whose items are null", "apiVersion: v1\nkind: List\nitems:\n", nil},
		{"a typed list", "{apiVersion: v1, kind: PodList, items: [{metadata: {name: a}}]}", []string{"Pod  a"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := mapped(mustParse(t, test.manifest), identity); !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestObjectsErrorQuotesNothing(t *testing.T) {
	_, err := Objects("password: *hunter2")
	testvalue.WantError(t, err, "not a YAML mapping")
}

func TestDropUnset(t *testing.T) {
	got := mustParse(t, "{a: null, b: [], c: {d: null, e: 0}, f: [null], g: ''}")[0].Object
	dropUnset(got)
	if want := mustParse(t, "{c: {e: 0}, f: [null], g: ''}")[0].Object; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
