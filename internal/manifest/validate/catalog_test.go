package validate

import (
	"strings"
	"testing"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/base/decode"
)

const unknown = " is an unknown property; correct it, or set validate.strict to false"

func read(t *testing.T, text string) map[string]any {
	t.Helper()
	documents, err := decode.Documents(t.Context(), "text", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return documents[0].(map[string]any)
}

var widgetKind = runtimeschema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}

const widgets = `{"components": {"schemas": {"com.example.v1.Widget": {
	"x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
	"type": "object", "required": ["paused"], "properties": {
		"paused": {"type": "boolean", "default": false},
		"port": {"x-kubernetes-int-or-string": true},
		"size": {"type": "integer", "maximum": 3},
		"mode": {"type": "string", "enum": ["a", "b"]},
		"code": {"type": "string", "pattern": "^[0-9]+$"},
		"closed": {"type": "object"},
		"open": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"n": {"type": "integer"}}},
		"inner": {"type": "object", "x-kubernetes-embedded-resource": true, "properties": {"spec": {"type": "string"}}},
		"loop": {"$ref": "#/components/schemas/loop"}
	}}, "loop": {"$ref": "#/components/schemas/loop"}}}}`

func TestCatalogCheckCustomResource(t *testing.T) {
	schemas, err := parseCatalog([]byte(widgets))
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"{port: 1, size: 3.0, mode: ~, open: {any: {a: 1}}, inner: {kind: A, metadata: {name: a}}, loop: 1}": "",

		"port: [1]":                       "port is not of type 'integer' or 'string': found array",
		"size: 4":                         "size should be less than or equal to 3",
		"size: 1234567890123456789012345": "size should be less than or equal to 3",
		"mode: hunter2":                   "mode should be one of [a b]",
		"code: hunter2":                   "code should match '^[0-9]+$'",
		"closed: {a: 1}":                  "closed.a" + unknown,
		"open: {n: x}":                    "open.n is not of type 'integer': found string",
		"inner: {other: 1}":               "inner.other" + unknown,
	} {
		problems, found := schemas.check(read(t, text), widgetKind, true)
		if got := strings.Join(problems, "; "); !found || got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestCatalogCheckOpenAPIV2(t *testing.T) {
	schemas, err := parseCatalog([]byte(`{"definitions": {
		"io.k8s.apimachinery.pkg.api.resource.Quantity": {"type": "string"},
		"io.k8s.api.core.v1.Thing": {
			"x-kubernetes-group-version-kind": [{"group": "", "version": "v1", "kind": "Thing"}],
			"type": "object", "required": ["name"], "properties": {
				"name": {"type": "string", "default": ""},
				"cpu": {"$ref": "#/definitions/io.k8s.apimachinery.pkg.api.resource.Quantity"},
				"policy": {"type": "string", "enum": ["Always"]},
				"raw": {"type": "object"},
				"ports": {"type": "array", "items": {"type": "integer"}},
				"labels": {"type": "object", "additionalProperties": {"type": "string"}}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		text   string
		strict bool
		want   string
	}{
		"quantity as a number":      {"{name: a, cpu: 0.5}", true, ""},
		"empty string in an enum":   {"{name: a, policy: ''}", true, ""},
		"free-form object":          {"{name: a, raw: {any: 1}}", true, ""},
		"patch directive":           {"{$patch: replace}", true, ""},
		"zero value is no default":  {"{cpu: 1}", true, "name is a required property"},
		"unknown field":             {"{name: a, other: 1}", true, "other" + unknown},
		"unknown field, not strict": {"{name: a, other: 1}", false, ""},
		"list item":                 {"{name: a, ports: [1, '2']}", true, "ports[1] is not of type 'integer': found string"},
		"key with a dot":            {"{name: a, labels: {a.b: 1}}", true, "labels[a.b] is not of type 'string': found integer"},
	} {
		t.Run(name, func(t *testing.T) {
			problems, found := schemas.check(read(t, c.text), runtimeschema.GroupVersionKind{Version: "v1", Kind: "Thing"}, c.strict)
			if got := strings.Join(problems, "; "); !found || got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
	if _, found := schemas.check(nil, widgetKind, true); found {
		t.Error("found a schema for a kind that the document does not have")
	}
}
