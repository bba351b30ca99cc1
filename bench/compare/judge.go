package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

type verdict int

const (
	same verdict = iota
	leftOut
	explained
	unexplained
)

// finding is the verdict on one pair of results.
type finding struct {
	task        record
	verdict     verdict
	differences []string
}

// judge pairs the nth result of each task and host with the other run's.
func judge(ours, theirs []record) findings {
	var found findings
	unpaired := slices.Clone(theirs)
	for _, our := range ours {
		i := slices.IndexFunc(unpaired, func(r record) bool { return r.Place == our.Place && r.Host == our.Host })
		if i < 0 {
			found = append(found, weigh(our, []string{"ran only on kubeplay"}))
			continue
		}
		their := unpaired[i]
		unpaired = slices.Delete(unpaired, i, i+1)
		if our.OnlyKubeplay || refusesOption(their) && !refusesOption(our) {
			found = append(found, finding{task: our, verdict: leftOut})
			continue
		}
		found = append(found, weigh(our, differences("", our.Result, their.Result)))
	}
	for _, their := range unpaired {
		found = append(found, weigh(their, []string{"ran only on the incumbent"}))
	}
	return found
}

func refusesOption(r record) bool {
	message, _ := r.Result["msg"].(string)
	return strings.HasPrefix(message, "Unsupported parameters")
}

func weigh(task record, differences []string) finding {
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

func differences(path string, ours, theirs any) (found []string) {
	if reflect.DeepEqual(ours, theirs) || isGeneral(path) {
		return nil
	}
	switch ours := ours.(type) {
	case map[string]any:
		if theirs, alike := theirs.(map[string]any); alike {
			return mapDifferences(path, ours, theirs)
		}
	case []any:
		if theirs, alike := theirs.([]any); alike && len(ours) == len(theirs) {
			for i := range ours {
				found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), ours[i], theirs[i])...)
			}
			return found
		}
	}
	return []string{fmt.Sprintf("%s: kubeplay %s, the incumbent %s", path, brief(ours), brief(theirs))}
}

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

func brief(value any) string {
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
