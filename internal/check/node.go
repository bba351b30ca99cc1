package check

import (
	"maps"
	"strings"

	"go.yaml.in/yaml/v3"
)

// fields are the entries of a YAML mapping.
type fields map[string]*yaml.Node

// resolveAlias returns the node that an alias refers to, or the node itself if it is not an alias.
func resolveAlias(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// fieldsOf returns the entries of a mapping, following aliases and merge keys. It is empty for any other node.
func fieldsOf(node *yaml.Node) fields { return mergedFields(node, map[*yaml.Node]bool{}) }

// mergedFields implements fieldsOf.
// A mapping's own keys win over merged ones, and an earlier merge source wins over a later one.
// merged holds the mappings seen so far, which ends a cycle of aliases.
func mergedFields(node *yaml.Node, merged map[*yaml.Node]bool) fields {
	own := fields{}
	inherited := fields{}
	node = resolveAlias(node)
	if node == nil || node.Kind != yaml.MappingNode || merged[node] {
		return own
	}
	merged[node] = true
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		value := resolveAlias(node.Content[i+1])
		if key.Tag != "!!merge" {
			own[key.Value] = value
			continue
		}
		for _, source := range oneOrMany(value) {
			earlier := inherited
			inherited = mergedFields(source, merged)
			maps.Copy(inherited, earlier)
		}
	}
	maps.Copy(inherited, own)
	return inherited
}

// itemsOf returns the items of a list, following aliases. It is empty for any other node.
func itemsOf(node *yaml.Node) (items []*yaml.Node) {
	node = resolveAlias(node)
	if node != nil && node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			items = append(items, resolveAlias(item))
		}
	}
	return items
}

// oneOrMany returns the items of a list, or any other node as a list of one.
func oneOrMany(node *yaml.Node) []*yaml.Node {
	if node == nil || node.Kind == yaml.SequenceNode {
		return itemsOf(node)
	}
	return []*yaml.Node{node}
}

func isSet(node *yaml.Node) bool { return node != nil && node.Tag != "!!null" }

// textOf returns a scalar's text. It is "" for null, and for a node that is not a scalar.
func textOf(node *yaml.Node) string {
	if !isSet(node) {
		return ""
	}
	return node.Value
}

func hasJinja(text string) bool { return strings.Contains(text, "{{") || strings.Contains(text, "{%") }

func scalar(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }
