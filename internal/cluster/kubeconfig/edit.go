package kubeconfig

import (
	"fmt"
	"maps"
	"slices"
)

// Edit is a set of changes to a kubeconfig.
type Edit struct {
	// Entries holds the entries to change, by section. Each has a "name", and may have a "behavior".
	Entries        map[string][]map[string]any
	Preferences    map[string]any
	CurrentContext string
}

// behaviors are the valid values of an entry's "behavior". Leaving it out means "merge".
var behaviors = []any{nil, "merge", "replace", "keep", "remove"}

// isEmpty reports whether the edit asks for no change at all.
func (e Edit) isEmpty() bool {
	return len(e.Preferences) == 0 && e.CurrentContext == "" &&
		!slices.ContainsFunc(Sections, func(section string) bool { return len(e.Entries[section]) > 0 })
}

// validate checks that each entry has a valid behavior, and a name that is unique in its section.
func (e Edit) validate() error {
	for _, section := range Sections {
		seen := map[string]bool{}
		for i, entry := range e.Entries[section] {
			name := Name(entry)
			switch {
			case name == "":
				return fmt.Errorf("entry %d of %s needs a name, which must be a string", i+1, section)
			case seen[name]:
				return fmt.Errorf("%s has two entries named %q; join them, or use two tasks", section, name)
			case !slices.Contains(behaviors, entry["behavior"]):
				return fmt.Errorf("the behavior of %q in %s must be one of: merge, replace, keep, remove", name, section)
			}
			seen[name] = true
		}
	}
	return nil
}

// apply returns the edited kubeconfig. It does not alter its argument.
func (e Edit) apply(config Config) Config {
	edited := maps.Clone(config)
	for _, section := range Sections {
		entries := slices.Clone(config.Entries(section))
		for _, entry := range e.Entries[section] {
			entries = applyEntry(entries, entry)
		}
		edited[section] = entries
	}
	if len(e.Preferences) > 0 {
		edited = deepMerge(edited, map[string]any{"preferences": e.Preferences})
	}
	if e.CurrentContext != "" {
		edited["current-context"] = e.CurrentContext
	}
	return edited
}

// applyEntry adds, merges, replaces, keeps or removes one entry, as its behavior says. It may modify entries in place.
func applyEntry(entries []any, given map[string]any) []any {
	entry := maps.Clone(given)
	delete(entry, "behavior")
	sameName := func(other any) bool { return Name(other) == Name(entry) }
	at := slices.IndexFunc(entries, sameName)
	behavior := given["behavior"]
	switch {
	case behavior == "remove":
		return slices.DeleteFunc(entries, sameName)
	case at < 0:
		return append(entries, entry)
	case behavior == "replace":
		entries[at] = entry
	case behavior != "keep":
		old, _ := entries[at].(map[string]any)
		entries[at] = deepMerge(old, entry)
	}
	return entries
}

// deepMerge returns old with given merged into it, and modifies neither. Mappings are merged at every depth. Any other value,
// including a list, replaces the old one.
func deepMerge(old, given map[string]any) map[string]any {
	result := map[string]any{}
	maps.Copy(result, old)
	for key, value := range given {
		oldFields, wasMapping := old[key].(map[string]any)
		if fields, isMapping := value.(map[string]any); isMapping && wasMapping {
			value = deepMerge(oldFields, fields)
		}
		result[key] = value
	}
	return result
}
