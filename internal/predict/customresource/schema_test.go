package customresource

import (
	"maps"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"kubeplay/tests/rig/testvalue"
)

// widgets is a CRD with each feature of a schema. v1 has subresources, and v2 has none.
const widgets = `
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v0, served: false}
  - name: v1
    served: true
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
    schema: &schema
      openAPIV3Schema:
        type: object
        properties:
          metadata: {type: object, properties: {name: {type: string, maxLength: 8}}}
          status:
            type: object
            default: {phase: Pending}
            properties: {phase: {type: string}, replicas: {type: integer}}
          spec:
            type: object
            x-kubernetes-validations:
            - {rule: "!has(self.replicas) || self.replicas != 13", message: is unlucky}
            properties:
              replicas: {type: integer}
              ratio: {type: number, maximum: 1}
              color: {type: string, enum: [red, blue]}
              since: {type: string, format: date-time}
              note: {type: string, nullable: true, maxLength: 5}
              port: {x-kubernetes-int-or-string: true}
              class: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]}
              tls: {type: object, properties: {mode: {type: string, default: strict}}}
              args: {type: array, items: {type: string}}
              limits: {type: object, additionalProperties: {type: integer, default: 1}}
              selector: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
              tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              ports:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [port, protocol]
                items:
                  type: object
                  required: [port]
                  properties: {port: {type: integer}, protocol: {type: string, default: TCP}}
              values:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties: {typed: {type: object, properties: {a: {type: string}}}}
              template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
  - {name: v2, served: true, schema: *schema}
`

// mapping decodes YAML as the server does, with whole numbers as int64.
func mapping(t *testing.T, text string) map[string]any {
	t.Helper()
	content := map[string]any{}
	if err := yaml.Unmarshal([]byte(text), &content); err != nil {
		t.Fatalf("reading %q: %v", text, err)
	}
	return content
}

func mustParse(t *testing.T, crd, version string) *Schema {
	t.Helper()
	s, err := Parse(mapping(t, crd), version)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// widget returns a Widget named w, with the top-level fields in text. It returns nil for no text.
func widget(t *testing.T, version, text string) *unstructured.Unstructured {
	t.Helper()
	if text == "" {
		return nil
	}
	content := mapping(t, "{apiVersion: example.com/"+version+", kind: Widget, metadata: {name: w}}")
	maps.Copy(content, mapping(t, "{"+text+"}"))
	return &unstructured.Unstructured{Object: content}
}

func TestParseRejects(t *testing.T) {
	withSchema := func(schema string) string {
		return "spec: {versions: [{name: v1, served: true, schema: {openAPIV3Schema: " + schema + "}}]}"
	}
	for name, c := range map[string]struct{ crd, version, want string }{
		"an unknown version":           {widgets, "v3", `"widgets.example.com" does not serve version "v3"`},
		"a version that is not served": {widgets, "v0", `does not serve version "v0"`},
		"a malformed CRD":              {"spec: {versions: 1}", "v1", "cannot read the CustomResourceDefinition"},
		"no schema":                    {withSchema("null"), "v1", "spec.versions[0].schema.openAPIV3Schema: Required value"},
		"a field with no type":         {withSchema("{type: object, properties: {a: {}}}"), "v1", "properties[a].type: Required value"},
		"a list with no items":         {withSchema("{type: object, properties: {a: {type: array}}}"), "v1", "items: Required value"},
		"a reference":                  {withSchema("{type: object, $ref: other}"), "v1", "'$ref' is not supported"},
		"a bad pattern": {
			withSchema("{type: object, properties: {a: {type: string, pattern: (}}}"), "v1", "regular expression"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Parse(mapping(t, c.crd), c.version)
			testvalue.WantError(t, err, c.want)
		})
	}
}

func TestHasStatus(t *testing.T) {
	for version, want := range map[string]bool{"v1": true, "v2": false} {
		if got := mustParse(t, widgets, version).HasStatus(); got != want {
			t.Errorf("%s: got %t, want %t", version, got, want)
		}
	}
}
