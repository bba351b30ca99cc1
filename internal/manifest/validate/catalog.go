package validate

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// catalog holds one document's schemas by name.
type catalog map[string]*spec.Schema

// parseCatalog reads the schemas of an OpenAPI v3 or v2 document.
func parseCatalog(document []byte) (catalog, error) {
	var parsed struct {
		Components struct {
			Schemas catalog `json:"schemas"`
		} `json:"components"`
		Definitions catalog `json:"definitions"`
	}
	if err := json.Unmarshal(document, &parsed); err != nil {
		return nil, fmt.Errorf("the response is not an OpenAPI document: %w", err)
	}
	if parsed.Definitions == nil {
		return parsed.Components.Schemas, nil
	}
	// Version 2 has no oneOf, so it calls a quantity a string, although the server also takes a number.
	if quantity := parsed.Definitions["io.k8s.apimachinery.pkg.api.resource.Quantity"]; quantity != nil {
		quantity.Type = []string{"string", "number"}
	}
	return parsed.Definitions, nil
}

func (c catalog) check(object map[string]any, kind runtimeschema.GroupVersionKind, strict bool) (problems []string, found bool) {
	for name, root := range c {
		if root != nil && describes(root, kind) {
			w := walker{catalog: c, strict: strict}
			w.value("", object, node{root, name == customName(kind)})
			return w.problems, true
		}
	}
	return nil, false
}

func describes(s *spec.Schema, kind runtimeschema.GroupVersionKind) bool {
	entries, _ := s.Extensions["x-kubernetes-group-version-kind"].([]any)
	return slices.ContainsFunc(entries, func(entry any) bool {
		fields, _ := entry.(map[string]any)
		return fields["group"] == kind.Group && fields["version"] == kind.Version && fields["kind"] == kind.Kind
	})
}

// customName is what the server calls a CRD's schema. Compiled-in kinds are named after their Go package.
func customName(kind runtimeschema.GroupVersionKind) string {
	parts := strings.Split(kind.Group, ".")
	slices.Reverse(parts)
	return strings.Join(append(parts, kind.Version, kind.Kind), ".")
}

// node is a schema, and whether a CRD's author wrote it. One generated from Go types gives every field its
// zero value as a default, and leaves free-form objects unmarked.
type node struct {
	*spec.Schema
	custom bool
}

func (n node) child(s *spec.Schema) node {
	return node{s, n.custom}
}

func (n node) has(extension string) bool {
	set, _ := n.Extensions.GetBool(extension)
	return set
}

// resolve follows references, also those wrapped in allOf. One that dangles or loops allows anything.
func (c catalog) resolve(n node) node {
	const maxHops = 8
	for range maxHops {
		if n.Schema == nil {
			break
		}
		reference := n.Ref.String()
		if len(n.AllOf) == 1 && reference == "" {
			reference = n.AllOf[0].Ref.String()
		}
		if reference == "" {
			return n
		}
		n = node{Schema: c[path.Base(reference)]}
	}
	return node{Schema: &spec.Schema{}}
}
