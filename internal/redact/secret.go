package redact

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"kubeplay/internal/base/nested"
)

// Annotations in which a tool keeps a copy of a Secret's values.
var secretCopies = []string{
	"kubectl.kubernetes.io/last-applied-configuration",
	"kapp.k14s.io/original",
	"openshift.io/token-secret.value",
}

// Secret returns two states of an object, either of which may be nil, for showing side by side.
// If it is a Secret, they are copies in which each value says only whether it changed. So does a Route's TLS key.
func Secret(before, after map[string]any) (maskedBefore, maskedAfter map[string]any) {
	var mask func(before, after map[string]any)
	switch {
	case isSecret(before) || isSecret(after):
		mask = maskValues
	case hasRouteKey(before) || hasRouteKey(after):
		mask = maskRouteKey
	default:
		return withoutListedSecrets(before), withoutListedSecrets(after)
	}
	before = runtime.DeepCopyJSON(before)
	after = runtime.DeepCopyJSON(after)
	mask(before, after)
	for _, key := range secretCopies {
		maskPair(annotations(before), annotations(after), key)
	}
	return before, after
}

func maskRouteKey(before, after map[string]any) {
	maskPair(mappingAt(before, "spec", "tls"), mappingAt(after, "spec", "tls"), "key")
}

// hasRouteKey is also true if a key may be left in a tool's copy of the Route.
func hasRouteKey(object map[string]any) bool {
	return object["kind"] == "Route" && (mappingAt(object, "spec", "tls")["key"] != nil || slices.ContainsFunc(secretCopies, func(key string) bool {
		copied, _ := annotations(object)[key].(string)
		return strings.Contains(copied, `"key"`)
	}))
}

func maskValues(before, after map[string]any) {
	for _, field := range []string{"data", "stringData"} {
		old := maskedMapping(before, field)
		current := maskedMapping(after, field)
		keys := map[string]bool{}
		for _, values := range []map[string]any{old, current} {
			for key := range values {
				keys[key] = true
			}
		}
		for key := range keys {
			maskPair(old, current, key)
		}
	}
}

// withoutListedSecrets masks the Secrets among a List's items or a Template's objects.
func withoutListedSecrets(object map[string]any) map[string]any {
	for _, field := range []string{"items", "objects"} {
		members, isList := object[field].([]any)
		if !isList {
			continue
		}
		object = maps.Clone(object)
		members = slices.Clone(members)
		object[field] = members
		for i, member := range members {
			if mapping, isMapping := member.(map[string]any); isMapping {
				if object["kind"] == "SecretList" || object["kind"] == "RouteList" { // Its items need not name their kind.
					mapping = maps.Clone(mapping)
					mapping["kind"] = strings.TrimSuffix(fmt.Sprint(object["kind"]), "List")
				}
				members[i], _ = Secret(mapping, nil)
			}
		}
	}
	return object
}

func isSecret(object map[string]any) bool { return object["kind"] == "Secret" }

// maskedMapping returns the field's entries. A field of any other shape is masked whole.
func maskedMapping(object map[string]any, field string) map[string]any {
	values, isMapping := object[field].(map[string]any)
	if !isMapping && object[field] != nil {
		object[field] = maskedPart
	}
	return values
}

func annotations(object map[string]any) map[string]any {
	return mappingAt(object, "metadata", "annotations")
}

func mappingAt(object map[string]any, path ...string) map[string]any {
	entries, _ := nested.Value(object, path...).(map[string]any)
	return entries
}

func maskPair(before, after map[string]any, key string) {
	old, wasThere := before[key]
	current, isThere := after[key]
	oldMark := maskedPart
	currentMark := maskedPart
	if wasThere && isThere && !reflect.DeepEqual(old, current) {
		oldMark = maskedPart + " (before)"
		currentMark = maskedPart + " (after)"
	}
	if wasThere {
		before[key] = oldMark
	}
	if isThere {
		after[key] = currentMark
	}
}
