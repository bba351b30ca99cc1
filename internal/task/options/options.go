// Package options holds the groups of options that modules of several families share, and the helpers that check option values.
//
// A module embeds a group in its own options struct, and ansible.Binder fills the promoted fields.
// No group may have the name of a field, since the embedded struct would then hide that field.
package options

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"kubeplay/internal/manifest"
	"kubeplay/internal/query"
)

// ObjectRef holds the options of the doc fragment kubeplay.core.name.
type ObjectRef struct {
	APIVersion string `option:"api_version"`
	Kind       string `option:"kind"`
	Name       string `option:"name"`
	Namespace  string `option:"namespace"`
}

// Defaults returns the options as the values for fields that a definition leaves out.
func (o ObjectRef) Defaults() manifest.Defaults {
	return manifest.Defaults{APIVersion: o.APIVersion, Kind: o.Kind, Name: o.Name, Namespace: o.Namespace}
}

// Seconds converts an option's number of seconds to a Duration. It caps a number that would overflow.
func Seconds(count int64) time.Duration {
	return time.Duration(min(count, math.MaxInt32)) * time.Second
}

// StringMap converts the values of a dict option to strings. It returns nil for an empty dict.
// It rejects a float, because YAML has already turned a version such as 1.10 into 1.1.
func StringMap(option string, values map[string]any) (map[string]string, error) {
	if len(values) == 0 {
		return nil, nil
	}
	converted := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		switch value := values[key].(type) {
		case string, bool, int64:
			converted[key] = fmt.Sprint(value)
		default:
			return nil, fmt.Errorf("%s: the value of %q must be text, a whole number or a boolean; "+
				"quote it, or pass it through string or to_json", option, key)
		}
	}
	return converted, nil
}

// CheckSelectors returns an error unless label_selectors has at least one item, and every item is valid and not blank.
func CheckSelectors(selectors []string) error {
	isBlank := func(selector string) bool { return strings.TrimSpace(selector) == "" }
	if len(selectors) == 0 || slices.ContainsFunc(selectors, isBlank) {
		return errors.New("label_selectors must hold a selector, and none of them may be empty")
	}
	_, err := query.ParseSelector(selectors)
	return err
}
