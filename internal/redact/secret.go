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

// secretAnnotations are the annotations in which a tool keeps a copy of a Secret's values.
var secretAnnotations = []string{
	"kubectl.kubernetes.io/last-applied-configuration",
	"kapp.k14s.io/original",
	"openshift.io/token-secret.value",
}

// ForDiff masks two states of an object for a diff. Either may be nil, and neither is modified. Each value of a Secret, and the
// TLS key of a Route, shows only whether it changed. Secrets and Routes in a List or a Template are masked too.
func ForDiff(before, after map[string]any) (maskedBefore, maskedAfter map[string]any) {
	var mask func(before, after map[string]any)
	switch {
	case isSecret(before) || isSecret(after):
		mask = maskValues
	case hasRouteKey(before) || hasRouteKey(after):
		mask = maskRouteKey
	default:
		return maskMembers(before), maskMembers(after)
	}
	before = runtime.DeepCopyJSON(before)
	after = runtime.DeepCopyJSON(after)
	mask(before, after)
	for _, key := range secretAnnotations {
		maskPair(annotations(before), annotations(after), key)
	}
	return before, after
}

// maskRouteKey masks the TLS key in two states of a Route, in place.
func maskRouteKey(before, after map[string]any) {
	maskPair(mappingAt(before, "spec", "tls"), mappingAt(after, "spec", "tls"), "key")
}

// hasRouteKey reports whether the object is a Route with a TLS key, either in its spec or in one of the secretAnnotations.
func hasRouteKey(object map[string]any) bool {
	if object["kind"] != "Route" {
		return false
	}
	if mappingAt(object, "spec", "tls")["key"] != nil {
		return true
	}
	return slices.ContainsFunc(secretAnnotations, func(key string) bool {
		copied, _ := annotations(object)[key].(string)
		return strings.Contains(copied, `"key"`)
	})
}

// maskValues masks data and stringData in two states of a Secret, in place.
func maskValues(before, after map[string]any) {
	for _, field := range []string{"data", "stringData"} {
		old := entriesOrMask(before, field)
		current := entriesOrMask(after, field)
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

// maskMembers returns the object with the Secrets and Routes among a List's items or a Template's objects masked. It does not
// modify its argument.
func maskMembers(object map[string]any) map[string]any {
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
				members[i], _ = ForDiff(mapping, nil)
			}
		}
	}
	return object
}

func isSecret(object map[string]any) bool { return object["kind"] == "Secret" }

// entriesOrMask returns the entries of a field that is a mapping. If the field has any other type, it masks the whole field in
// place and returns nil.
func entriesOrMask(object map[string]any, field string) map[string]any {
	values, isMapping := object[field].(map[string]any)
	if !isMapping && object[field] != nil {
		object[field] = maskedPart
	}
	return values
}

func annotations(object map[string]any) map[string]any {
	return mappingAt(object, "metadata", "annotations")
}

// mappingAt returns the mapping at path, not a copy of it, or nil if there is none.
func mappingAt(object map[string]any, path ...string) map[string]any {
	entries, _ := nested.Value(object, path...).(map[string]any)
	return entries
}

// maskPair masks one key in two mappings, in place. If the values differ, so do their masks, so that a diff shows the change.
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
