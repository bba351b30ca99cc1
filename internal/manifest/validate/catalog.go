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

// catalog holds the schemas of one OpenAPI document, by name.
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

// check validates an object against its kind's schema. found is false if the catalog has no schema for the kind.
func (c catalog) check(object map[string]any, kind runtimeschema.GroupVersionKind, strict bool) (problems []string, found bool) {
	for name, root := range c {
		if root != nil && describes(root, kind) {
			w := walker{catalog: c, strict: strict}
			w.checkValue("", object, node{root, name == crdSchemaName(kind)})
			return w.problems, true
		}
	}
	return nil, false
}

// describes reports whether s is the schema of the kind.
func describes(s *spec.Schema, kind runtimeschema.GroupVersionKind) bool {
	entries, _ := s.Extensions["x-kubernetes-group-version-kind"].([]any)
	return slices.ContainsFunc(entries, func(entry any) bool {
		fields, _ := entry.(map[string]any)
		return fields["group"] == kind.Group && fields["version"] == kind.Version && fields["kind"] == kind.Kind
	})
}

// crdSchemaName returns the name that the server gives to a CRD's schema. Built-in kinds are named after their Go package
// instead.
func crdSchemaName(kind runtimeschema.GroupVersionKind) string {
	parts := strings.Split(kind.Group, ".")
	slices.Reverse(parts)
	return strings.Join(append(parts, kind.Version, kind.Kind), ".")
}

// node is a schema at one position in an object.
type node struct {
	*spec.Schema
	// custom is set if a CRD's author wrote the schema. A schema generated from Go types differs: it gives every field its zero
	// value as a default, and does not mark free-form objects.
	custom bool
}

func (n node) child(s *spec.Schema) node {
	return node{s, n.custom}
}

// hasExtension reports whether a boolean x-kubernetes extension is true.
func (n node) hasExtension(extension string) bool {
	set, _ := n.Extensions.GetBool(extension)
	return set
}

// resolve follows references, including those wrapped in allOf. For a dangling or circular one it returns an empty schema,
// which allows anything.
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
