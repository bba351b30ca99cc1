package check

import (
	"maps"
	"strings"

	"go.yaml.in/yaml/v3"
)

// fields are the entries of a YAML mapping.
type fields map[string]*yaml.Node

func unaliased(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// fieldsOf follows aliases and merge keys. It is empty for what is no mapping.
func fieldsOf(node *yaml.Node) fields { return mergedFields(node, map[*yaml.Node]bool{}) }

func mergedFields(node *yaml.Node, merged map[*yaml.Node]bool) fields {
	own := fields{}
	inherited := fields{}
	node = unaliased(node)
	if node == nil || node.Kind != yaml.MappingNode || merged[node] {
		return own
	}
	merged[node] = true
	for i := 0; i+1 < len(node.Content); i += 2 {
		if key, value := node.Content[i], unaliased(node.Content[i+1]); key.Tag != "!!merge" {
			own[key.Value] = value
		} else {
			for _, source := range oneOrMany(value) {
				earlier := inherited
				inherited = mergedFields(source, merged)
				maps.Copy(inherited, earlier)
			}
		}
	}
	maps.Copy(inherited, own)
	return inherited
}

// itemsOf is empty for what is no list.
func itemsOf(node *yaml.Node) (items []*yaml.Node) {
	node = unaliased(node)
	if node != nil && node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			items = append(items, unaliased(item))
		}
	}
	return items
}

func oneOrMany(node *yaml.Node) []*yaml.Node {
	if node == nil || node.Kind == yaml.SequenceNode {
		return itemsOf(node)
	}
	return []*yaml.Node{node}
}

func isSet(node *yaml.Node) bool { return node != nil && node.Tag != "!!null" }

// textOf is "" for what is no scalar.
func textOf(node *yaml.Node) string {
	if !isSet(node) {
		return ""
	}
	return node.Value
}

func hasJinja(text string) bool { return strings.Contains(text, "{{") || strings.Contains(text, "{%") }

func scalar(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }
