package ansible

import (
	"fmt"
	"slices"
	"strings"
)

// Rules says how options depend on each other, which a DOCUMENTATION block cannot.
type Rules struct {
	MutuallyExclusive [][]string
	RequiredTogether  [][]string
	RequiredOneOf     [][]string
	RequiredIf        []RequiredIf
	Empty             []EmptyRule
}

// RequiredIf requires the options in Needs when Option has the value Is.
type RequiredIf struct {
	Option, Is string
	Needs      []string
}

// checkMutuallyExclusive rejects options that cannot be combined. It runs before defaults are applied, because a default
// conflicts with nothing.
func (r Rules) checkMutuallyExclusive(given map[string]any) error {
	var conflicts []string
	for _, names := range r.MutuallyExclusive {
		if len(names)-len(missing(names, given)) > 1 {
			conflicts = append(conflicts, strings.Join(names, "|"))
		}
	}
	if conflicts != nil {
		return fmt.Errorf("parameters are mutually exclusive: %s", strings.Join(conflicts, ", "))
	}
	return nil
}

// checkRequired applies RequiredTogether, RequiredOneOf and RequiredIf.
func (r Rules) checkRequired(values map[string]any) error {
	for _, names := range r.RequiredTogether {
		if absent := len(missing(names, values)); absent > 0 && absent < len(names) {
			return fmt.Errorf("parameters are required together: %s", strings.Join(names, ", "))
		}
	}
	for _, names := range r.RequiredOneOf {
		if len(missing(names, values)) == len(names) {
			return fmt.Errorf("one of the following is required: %s", strings.Join(names, ", "))
		}
	}
	for _, rule := range r.RequiredIf {
		if absent := missing(rule.Needs, values); values[rule.Option] == rule.Is && len(absent) > 0 {
			return fmt.Errorf("%s is %s but all of the following are missing: %s", rule.Option, rule.Is, strings.Join(absent, ", "))
		}
	}
	return nil
}

// missing returns the names that have no value.
func missing(names []string, values map[string]any) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return values[name] != nil })
}
