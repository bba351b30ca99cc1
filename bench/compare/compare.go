package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// outcome is how a pair of results compares.
type outcome int

const (
	same      outcome = iota
	skipped           // the task uses an option that only kubeplay has
	explained         // they differ, and the task has a differs: tag
	unexplained
)

// finding is the outcome for one pair of results.
type finding struct {
	task        record
	outcome     outcome
	differences []string
}

// compareRecords pairs the nth result of each task and host with that of the other run, and compares each pair.
func compareRecords(ours, theirs []record) findings {
	var found findings
	unpaired := slices.Clone(theirs)
	for _, our := range ours {
		i := slices.IndexFunc(unpaired, func(r record) bool { return r.Place == our.Place && r.Host == our.Host })
		if i < 0 {
			found = append(found, classify(our, []string{"ran only on kubeplay"}))
			continue
		}
		their := unpaired[i]
		unpaired = slices.Delete(unpaired, i, i+1)
		if our.OnlyKubeplay || hasUnsupportedOption(their) && !hasUnsupportedOption(our) {
			found = append(found, finding{task: our, outcome: skipped})
			continue
		}
		found = append(found, classify(our, differences("", our.Result, their.Result)))
	}
	for _, their := range unpaired {
		found = append(found, classify(their, []string{"ran only on the incumbent"}))
	}
	return found
}

// hasUnsupportedOption reports whether the task failed because its module lacks one of its options.
func hasUnsupportedOption(r record) bool {
	message, _ := r.Result["msg"].(string)
	return strings.HasPrefix(message, "Unsupported parameters")
}

// classify returns the finding for a task. Its differences count as explained if it has a differs: tag.
func classify(task record, differences []string) finding {
	switch {
	case len(differences) == 0:
		return finding{task, same, nil}
	case len(task.rows()) > 0:
		return finding{task, explained, differences}
	default:
		return finding{task, unexplained, differences}
	}
}

// absent stands for a key that one side lacks, which is not the same as null.
type absent struct{}

// differences describes each place below path where two JSON values differ, other than the generalDifferences.
func differences(path string, ours, theirs any) (found []string) {
	if reflect.DeepEqual(ours, theirs) || isGeneral(path) {
		return nil
	}
	switch ours := ours.(type) {
	case map[string]any:
		if theirs, sameType := theirs.(map[string]any); sameType {
			return mapDifferences(path, ours, theirs)
		}
	case []any:
		if theirs, sameType := theirs.([]any); sameType && len(ours) == len(theirs) {
			for i := range ours {
				found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), ours[i], theirs[i])...)
			}
			return found
		}
	}
	return []string{fmt.Sprintf("%s: kubeplay %s, the incumbent %s", path, abbreviate(ours), abbreviate(theirs))}
}

// mapDifferences is differences for two mappings, in the order of their keys.
func mapDifferences(path string, ours, theirs map[string]any) (found []string) {
	at := func(fields map[string]any, key string) any {
		if value, has := fields[key]; has {
			return value
		}
		return absent{}
	}
	both := maps.Clone(ours)
	maps.Copy(both, theirs)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		found = append(found, differences(strings.TrimPrefix(path+"."+key, "."), at(ours, key), at(theirs, key))...)
	}
	return found
}

// abbreviate formats a value as JSON, cut to a length that fits a line of the report.
func abbreviate(value any) string {
	const limit = 160
	if _, missing := value.(absent); missing {
		return "has none"
	}
	encoded, _ := json.Marshal(value)
	text := []rune(string(encoded))
	if len(text) <= limit {
		return string(text)
	}
	if items, isList := value.([]any); isList {
		return fmt.Sprintf("%s... (%d items)", string(text[:limit]), len(items))
	}
	return string(text[:limit]) + "..."
}
