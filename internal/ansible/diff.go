package ansible

import (
	"maps"
	"reflect"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"sigs.k8s.io/yaml"

	"kubeplay/internal/redact"
)

// Diff is a change in the form that Ansible prints with --diff.
type Diff struct {
	BeforeHeader string         `json:"before_header,omitempty"`
	AfterHeader  string         `json:"after_header,omitempty"`
	Before       map[string]any `json:"before"`
	After        map[string]any `json:"after"`
}

// ObjectDiff returns a diff that holds only the subtrees in which two states of an object differ. Either state may be nil. A
// Secret's values and a Route's key are masked.
func ObjectDiff(title string, before, after map[string]any) Diff {
	diff := Diff{BeforeHeader: title, AfterHeader: title}
	diff.Before, diff.After = withoutEqualFields(redact.ForDiff(before, after))
	return diff
}

// UnifiedDiff returns the hunks in which the YAML of two states of an object differs, with no header. Either state may be nil.
// A Secret's values and a Route's key are masked.
func UnifiedDiff(before, after map[string]any) string {
	before, after = redact.ForDiff(before, after)
	diff := difflib.UnifiedDiff{A: yamlLines(before), B: yamlLines(after), Context: 3}
	text, _ := difflib.GetUnifiedDiffString(diff) // It cannot fail, since it writes to memory.
	return text
}

// yamlLines returns an object as lines of YAML, or no lines for nil.
func yamlLines(object map[string]any) []string {
	if object == nil {
		return nil
	}
	text, _ := yaml.Marshal(object) // It cannot fail, since the object was read from YAML or JSON.
	return difflib.SplitLines(strings.TrimSuffix(string(text), "\n"))
}

// withoutEqualFields returns copies of two mappings without the fields that are equal in both, at any depth. Lists are
// compared whole.
func withoutEqualFields(before, after map[string]any) (onlyBefore, onlyAfter map[string]any) {
	onlyBefore = map[string]any{}
	onlyAfter = map[string]any{}
	maps.Copy(onlyBefore, before)
	maps.Copy(onlyAfter, after)
	for key, old := range before {
		current, inBoth := after[key]
		oldMap, wasMap := old.(map[string]any)
		currentMap, isMap := current.(map[string]any)
		switch {
		case inBoth && reflect.DeepEqual(old, current):
			delete(onlyBefore, key)
			delete(onlyAfter, key)
		case wasMap && isMap:
			onlyBefore[key], onlyAfter[key] = withoutEqualFields(oldMap, currentMap)
		}
	}
	return onlyBefore, onlyAfter
}
