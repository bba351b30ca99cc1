package ansible

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"kubeplay/internal/redact"
)

// Diff is a change in the form that Ansible prints with --diff.
type Diff struct {
	BeforeHeader string         `json:"before_header,omitempty"`
	AfterHeader  string         `json:"after_header,omitempty"`
	Before       map[string]any `json:"before"`
	After        map[string]any `json:"after"`
	// Prepared is text that Ansible prints as it is. It explains a change of which Before and After show nothing.
	Prepared string `json:"prepared,omitempty"`
}

// ObjectDiff returns a diff that holds only the subtrees in which two states of an object differ. Either state may be nil. A
// Secret's values and a Route's key are masked, and bookkeeping is left out.
func ObjectDiff(title string, before, after map[string]any) Diff {
	diff := Diff{BeforeHeader: title, AfterHeader: title}
	diff.Before, diff.After = withoutEqualFields(visibleStates(before, after))
	if len(diff.Before)+len(diff.After) == 0 {
		diff.Prepared = fmt.Sprintf("--- before: %s\n+++ after: %[1]s\n%s\n", title, EmptyHunk(before, after))
	}
	return diff
}

// AsText returns the diff with its two states as YAML text, which Ansible prints as it is. It would print mappings as JSON.
// The mask is applied first, since it would not recognize a secret that YAML has escaped or indented.
func (d Diff) AsText(mask *redact.Mask) map[string]any {
	text := map[string]any{"before": toYAML(mask.Mapping(d.Before)), "after": toYAML(mask.Mapping(d.After))}
	if d.BeforeHeader != "" {
		text["before_header"] = d.BeforeHeader
		text["after_header"] = d.AfterHeader
	}
	if d.Prepared != "" {
		text["prepared"] = d.Prepared
	}
	return text
}

// UnifiedDiff returns the hunks in which the YAML of two states of an object differs, with no header. Either state may be nil.
// A Secret's values and a Route's key are masked, and bookkeeping is left out. It is empty if nothing else differs.
func UnifiedDiff(before, after map[string]any) string {
	before, after = visibleStates(before, after)
	return unifiedHunks(toYAML(before), toYAML(after))
}

// EmptyHunk returns a hunk with no lines, for a change of which a diff shows nothing. Its heading says what has changed.
func EmptyHunk(before, after map[string]any) string {
	const emptyRanges = "@@ -0,0 +0,0 @@ "
	if !reflect.DeepEqual(lastApplied(before), lastApplied(after)) {
		return emptyRanges + "Only the record of the last applied definition changes.\n"
	}
	return emptyRanges + "Only what a diff leaves out changes, such as a field's manager, a hidden field or a status.\n"
}

// visibleStates returns two states of an object as a diff may show them.
func visibleStates(before, after map[string]any) (visibleBefore, visibleAfter map[string]any) {
	before, after = redact.ForDiff(before, after)
	return withoutBookkeeping(before), withoutBookkeeping(after)
}

// lineEndGuard is a noncharacter, which no text should hold. The encoder writes a string on one quoted line if any of its lines
// ends in a space, so that one edit would show a whole file as changed. A guard after each such space prevents that.
const lineEndGuard = "\uFDD0"

// toYAML returns a mapping as YAML, or no text if it is empty. Long lines are not folded, and a string keeps its own lines.
func toYAML(mapping map[string]any) string {
	if len(mapping) == 0 {
		return ""
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	// Neither can fail, since the mapping holds only JSON's types, and the text goes to memory.
	_ = encoder.Encode(withGuardedLines(mapping))
	_ = encoder.Close()
	return strings.ReplaceAll(text.String(), " "+lineEndGuard, " ")
}

// withGuardedLines returns a copy of a value in whose strings of several lines a lineEndGuard follows each space that ends a line.
func withGuardedLines(value any) any {
	switch value := value.(type) {
	case map[string]any:
		guarded := make(map[string]any, len(value))
		for key, item := range value {
			guarded[key] = withGuardedLines(item)
		}
		return guarded
	case []any:
		guarded := make([]any, len(value))
		for i, item := range value {
			guarded[i] = withGuardedLines(item)
		}
		return guarded
	case string:
		if strings.Contains(value, "\n") {
			return strings.TrimSuffix(strings.ReplaceAll(value+"\n", " \n", " "+lineEndGuard+"\n"), "\n")
		}
	}
	return value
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
