package check

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"kubeplay/internal/ansible"
)

// truth is a three-valued boolean. A condition is unknown when Jinja or a custom kind decides it at run time.
// The values are ordered, so that "and" is the minimum and "or" is the maximum.
type truth int

const (
	no truth = iota
	unknown
	yes
)

// truthOf converts a condition that is known.
func truthOf(condition bool) truth {
	if condition {
		return yes
	}
	return no
}

// not swaps yes and no, and leaves unknown as it is.
func (t truth) not() truth { return yes - t }

// allOf is the logical "and" of one or more values. A single no outweighs any unknown.
func allOf(values ...truth) truth { return slices.Min(values) }

// anyOf is the logical "or" of one or more values. A single yes outweighs any unknown.
func anyOf(values ...truth) truth { return slices.Max(values) }

// testValue applies test to a node's text. It is no for a value that is not set, and unknown for one that has Jinja.
func testValue(node *yaml.Node, test func(string) bool) truth {
	if hasJinja(textOf(node)) {
		return unknown
	}
	return truthOf(isSet(node) && test(node.Value))
}

// testField is testValue for one entry of a mapping. It is unknown if the whole mapping comes from Jinja.
func testField(node *yaml.Node, key string, test func(string) bool) truth {
	if hasJinja(textOf(node)) {
		return unknown
	}
	return testValue(fieldsOf(node)[key], test)
}

// isTrue reports whether Ansible reads the text as true.
func isTrue(text string) bool {
	value, _ := ansible.ParseBool(text)
	return value
}

// anyValue is the test that every value passes.
func anyValue(string) bool { return true }
