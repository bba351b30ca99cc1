package customresource

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"

	"kubeplay/tests/rig/testvalue"
)

func TestTypeConverterMergesTwoManagers(t *testing.T) {
	s := mustParse(t, widgets, "v1")
	converter, err := s.TypeConverter()
	if err != nil {
		t.Fatal(err)
	}
	metadata := func(fields string) string { return "metadata: {name: w, " + fields + "}" }
	template := func(fields string) string {
		return "spec: {template: {apiVersion: v1, kind: Pod, " + metadata(fields) + "}}"
	}
	for name, c := range map[string]struct{ first, second, want, wantErr string }{
		"a set": {first: "spec: {tags: [a]}", second: "spec: {tags: [b]}", want: "spec: {tags: [a, b]}"},
		"a list with a defaulted key": {
			first: "spec: {ports: [{port: 1}]}", second: "spec: {ports: [{port: 1, protocol: TCP}, {port: 2}]}",
			want: "spec: {ports: [{port: 1, protocol: TCP}, {port: 2}]}"},
		"preserved fields": {first: "spec: {values: {a: 1}}", second: "spec: {values: {b: 2}}", want: "spec: {values: {a: 1, b: 2}}"},
		"int-or-string":    {first: "spec: {port: 1}", second: "spec: {port: http}", wantErr: `conflict with "first": .spec.port`},
		"an atomic list":   {first: "spec: {args: [a]}", second: "spec: {args: [b]}", wantErr: `conflict with "first": .spec.args`},
		"an atomic map":    {first: "spec: {selector: {a: b}}", second: "spec: {selector: {c: d}}", wantErr: ".spec.selector"},
		"an unknown field": {first: "spec: {}", second: "spec: {colour: red}", wantErr: ".spec.colour: field not declared in schema"},
		"labels and annotations": {
			first: metadata("labels: {a: b}, annotations: {a: b}"), second: metadata("labels: {c: d}, annotations: {c: d}"),
			want: metadata("labels: {a: b, c: d}, annotations: {a: b, c: d}")},
		"finalizers and owners": {
			first:  metadata("finalizers: [a], ownerReferences: [{uid: a}]"),
			second: metadata("finalizers: [b], ownerReferences: [{uid: b}]"),
			want:   metadata("finalizers: [a, b], ownerReferences: [{uid: a}, {uid: b}]")},
		"embedded metadata": {
			first: template("finalizers: [a]"), second: template("finalizers: [b]"), want: template("finalizers: [a, b]")},
	} {
		t.Run(name, func(t *testing.T) {
			manager := managedfieldstest.NewTestFieldManager(converter, s.kind)
			if err := manager.Apply(widget(t, "v1", c.first), "first", false); err != nil {
				t.Fatal(err)
			}
			err := manager.Apply(widget(t, "v1", c.second), "second", false)
			if c.wantErr != "" {
				testvalue.WantError(t, err, c.wantErr)
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			got := manager.Live().(runtime.Unstructured).UnstructuredContent()
			delete(got["metadata"].(map[string]any), "managedFields")
			if diff := cmp.Diff(widget(t, "v1", c.want).Object, got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestObjectMetaHasEveryField(t *testing.T) {
	var want []string
	for field := range reflect.TypeFor[metav1.ObjectMeta]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		want = append(want, name)
	}
	slices.Sort(want)
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(objectMeta().Properties))); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
