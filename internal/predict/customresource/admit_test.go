package customresource

import (
	"context"
	"errors"
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"kubeplay/tests/rig/testvalue"
)

func TestAdmitPrunesAndDefaults(t *testing.T) {
	const pod = "apiVersion: v1, kind: Pod"
	s := mustParse(t, widgets, "v1")
	for name, c := range map[string]struct{ object, want, unknown string }{
		"unknown fields":   {"z: 1, spec: {colour: red, tls: {mode: lax, x: 1}}", "spec: {tls: {mode: lax}}", "spec.colour spec.tls.x z"},
		"unknown metadata": {"metadata: {name: w, label: {a: b}}", "metadata: {name: w}", "metadata.label"},
		// https://github.com/kubernetes/kubernetes/issues/95407 and 125224: offline validators reject these nulls.
		"nulls":               {"spec: {color: null, args: null}", "spec: {}", ""},
		"a nullable null":     {"spec: {note: null}", "spec: {note: null}", ""},
		"defaults for nulls":  {"spec: {tls: {mode: null}, limits: {a: null}}", "spec: {tls: {mode: strict}, limits: {a: 1}}", ""},
		"a default in a list": {"spec: {ports: [{port: 80}]}", "spec: {ports: [{port: 80, protocol: TCP}]}", ""},
		"an integer port":     {"spec: {port: 80}", "spec: {port: 80}", ""},
		"a named port":        {"spec: {port: http}", "spec: {port: http}", ""},
		"a whole number":      {"spec: {ratio: 1}", "spec: {ratio: 1}", ""},
		"preserved fields": {
			"spec: {values: {x: [{z: null}], typed: {a: b, c: d}}}",
			"spec: {values: {x: [{z: null}], typed: {a: b}}}", "spec.values.typed.c"},
		"an embedded resource": {
			"spec: {template: {" + pod + ", metadata: {name: p, x: 1}, spec: {x: 1}}}",
			"spec: {template: {" + pod + ", metadata: {name: p}, spec: {x: 1}}}", "spec.template.metadata.x"},
	} {
		t.Run(name, func(t *testing.T) {
			object := widget(t, "v1", c.object)
			unknown, err := s.Admit(t.Context(), object, nil)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(widget(t, "v1", c.want+", status: {phase: Pending}"), object); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
			if got := strings.Join(unknown, " "); got != c.unknown {
				t.Errorf("got the unknown fields %q, want %q", got, c.unknown)
			}
		})
	}
}

func TestAdmitValidates(t *testing.T) {
	s := mustParse(t, widgets, "v1")
	for name, c := range map[string]struct{ old, object, want string }{
		"an enum": {"", "spec: {color: green}",
			`Widget.example.com "w" is invalid: [spec.color: Unsupported value: "green": supported values: "red", "blue", `},
		"a type":               {"", "spec: {args: [1]}", `spec.args[0] in body must be of type string: "integer"`},
		"a bound":              {"", "spec: {ratio: 1.5}", "spec.ratio in body should be less than or equal to 1"},
		"a format":             {"", "spec: {since: today}", "spec.since in body must be of type date-time"},
		"a required field":     {"", "spec: {ports: [{}]}", "spec.ports[0].port: Required value"},
		"a null in a list":     {"", "spec: {args: [null]}", `spec.args[0] in body must be of type string: "null"`},
		"int-or-string":        {"", "spec: {port: true}", "spec.port in body must be of type integer,string"},
		"a limit on the name":  {"", "metadata: {name: far-too-long}", "metadata.name: Too long"},
		"a duplicate in a set": {"", "spec: {tags: [a, a]}", `spec.tags[1]: Duplicate value: "a"`},
		"a defaulted key":      {"", "spec: {ports: [{port: 1}, {port: 1, protocol: TCP}]}", "spec.ports[1]: Duplicate value"},
		"an embedded resource": {"", "spec: {template: {apiVersion: v1}}", "spec.template.kind: Required value"},
		"negative replicas":    {"", "spec: {replicas: -1}", ".spec.replicas: Invalid value: -1: should be a non-negative integer"},
		"too many replicas":    {"", "spec: {replicas: 2147483648}", "should be less than or equal to 2147483647"},
		"another kind":         {"", "kind: Gadget", `kind: Invalid value: "Gadget": must be Widget`},
		"another version":      {"", "apiVersion: example.com/v2", "must be example.com/v1"},

		"a rule":                      {"", "spec: {replicas: 13}", "is unlucky"},
		"a rule after a type error":   {"", "spec: {replicas: many}", "some validation rules were not checked"},
		"a transition rule on create": {"", "spec: {class: a}", ""},
		"a transition rule on update": {"spec: {class: a}", "spec: {class: b}", `spec.class: Invalid value: "b": is immutable`},

		"an unchanged invalid value":   {"spec: {color: green}", "spec: {color: green, replicas: 2}", ""},
		"a changed invalid value":      {"spec: {color: green}", "spec: {color: pink}", `Unsupported value: "pink"`},
		"an unchanged duplicate":       {"spec: {tags: [a, a]}", "spec: {tags: [a, a], replicas: 2}", ""},
		"a new duplicate":              {"spec: {tags: [a]}", "spec: {tags: [a, a]}", "Duplicate value"},
		"unchanged but for the schema": {"spec: {replicas: 13, tls: {}, retired: 1}", "spec: {replicas: 13, tls: {}}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			old := widget(t, "v1", c.old)
			_, err := s.Admit(t.Context(), widget(t, "v1", c.object), old)
			if c.want != "" {
				testvalue.WantError(t, err, c.want)
			}
			if err != nil && (c.want == "" || !apierrors.IsInvalid(err)) {
				t.Errorf("unexpected error: %v", err)
			}
			if diff := cmp.Diff(widget(t, "v1", c.old), old); diff != "" {
				t.Errorf("the old object was modified:\n%s", diff)
			}
		})
	}
}

func TestAdmitRejectsMalformedMetadata(t *testing.T) {
	s := mustParse(t, widgets, "v1")
	for _, object := range []string{"metadata: {labels: {a: 1}}", "spec: {template: {apiVersion: v1, kind: Pod, metadata: {labels: 1}}}"} {
		_, err := s.Admit(t.Context(), widget(t, "v1", object), nil)
		testvalue.WantError(t, err, `Widget in version "v1" cannot be handled as a Widget: `)
		if !apierrors.IsBadRequest(err) {
			t.Errorf("%s: got %v, want a BadRequest", object, err)
		}
	}
}

func TestAdmitStatus(t *testing.T) {
	for name, c := range map[string]struct{ version, old, object, want string }{
		"create gives the default":   {"v1", "", "status: {phase: 1}", "status: {phase: Pending}"},
		"update keeps the old one":   {"v1", "status: {phase: Ready}", "status: {phase: Lost}", "status: {phase: Ready}"},
		"update does not remove it":  {"v1", "status: {phase: Ready}", "spec: {}", "spec: {}, status: {phase: Ready}"},
		"create with no subresource": {"v2", "", "status: {phase: Ready}", "status: {phase: Ready}"},
		"update with no subresource": {"v2", "status: {phase: Ready}", "status: {phase: Lost}", "status: {phase: Lost}"},
	} {
		t.Run(name, func(t *testing.T) {
			object := widget(t, c.version, c.object)
			if _, err := mustParse(t, widgets, c.version).Admit(t.Context(), object, widget(t, c.version, c.old)); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(widget(t, c.version, c.want), object); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestAdmitKeepsEverythingForALegacyCRD(t *testing.T) {
	const crd = "spec: {group: example.com, names: {kind: Widget}, preserveUnknownFields: true, versions: [{name: v1, served: true}]}"
	const content = "spec: {any: [thing], empty: null}"
	object := widget(t, "v1", content)
	unknown, err := mustParse(t, crd, "v1").Admit(t.Context(), object, nil)
	if err != nil || len(unknown) > 0 || !cmp.Equal(widget(t, "v1", content), object) {
		t.Errorf("got %v, the unknown fields %v and the error %v", object, unknown, err)
	}
}

func TestAdmitReturnsCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := mustParse(t, widgets, "v1").Admit(ctx, widget(t, "v1", "spec: {}"), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

// randomWidgets generates Widgets whose spec mixes valid values with random ones, also inside lists and metadata.
func randomWidgets(t *testing.T) *rapid.Generator[*unstructured.Unstructured] {
	valid := mapping(t, `{replicas: 2, ratio: 0.5, color: red, note: null, port: http, class: a, tls: {}, args: [a], limits: {a: null},
    selector: {a: b}, tags: [a, b], ports: [{port: 1}], values: {a: 1}, template: {apiVersion: v1, kind: Pod}, unknown: 1}`)
	names := rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(valid))), 0, 5)
	empty := widget(t, "v1", "spec: {}")
	return rapid.Custom(func(t *rapid.T) *unstructured.Unstructured {
		spec := map[string]any{}
		for _, name := range names.Draw(t, "valid fields") {
			spec[name] = valid[name]
		}
		for _, name := range names.Draw(t, "random fields") {
			random := testvalue.Mappings(2).Draw(t, name)
			a, b := random["a"], random["b"]
			spec[name] = rapid.SampledFrom([]any{
				a, random, []any{a, b}, []any{map[string]any{"port": a, "protocol": b}, map[string]any{"port": b}},
				map[string]any{"apiVersion": "v1", "kind": "Pod", "metadata": map[string]any{"labels": a, "name": b}},
			}).Draw(t, "shape")
		}
		object := empty.DeepCopy()
		object.Object["spec"] = spec
		return object.DeepCopy()
	})
}

func TestAdmitIsIdempotentOnRandomValues(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	s := mustParse(t, widgets, "v1")
	objects := randomWidgets(t)
	admitted := 0
	rapid.Check(t, func(t *rapid.T) {
		object := objects.Draw(t, "object")
		old := rapid.OneOf(rapid.Just[*unstructured.Unstructured](nil), objects).Draw(t, "old")
		_, err := s.Admit(t.Context(), object, old)
		if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
			return
		}
		if err != nil {
			t.Fatalf("unexpected error: %v", err)
		}
		admitted++
		for _, before := range []*unstructured.Unstructured{old, object} {
			again := object.DeepCopy()
			unknown, err := s.Admit(t.Context(), again, before)
			if diff := cmp.Diff(object, again); err != nil || len(unknown) > 0 || diff != "" {
				t.Fatalf("the second time gave the error %v, the unknown fields %v and the changes:\n%s", err, unknown, diff)
			}
		}
	})
	if admitted < 10 {
		t.Errorf("only %d objects were admitted, too few to show idempotence", admitted)
	}
}
