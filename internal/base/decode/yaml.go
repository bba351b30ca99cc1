package decode

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// yamlReader builds values from the YAML library's nodes. The library's own decoding resolves scalars differently from Ansible.
type yamlReader struct {
	parseResult
	// line is the line of the current node, or of the alias that led to it.
	line int
	// expanding holds the anchored nodes whose aliases are being expanded.
	expanding map[*yaml.Node]bool
	budget    aliasBudget
}

// readYAML parses every document of a text. It checks ctx between documents.
func readYAML(ctx context.Context, text []byte) (parseResult, error) {
	r := yamlReader{expanding: map[*yaml.Node]bool{}}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for ctx.Err() == nil {
		var root yaml.Node
		r.document++
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) {
			return r.parseResult, nil
		}
		if err != nil {
			return parseResult{}, syntaxError(text, r.document, err)
		}
		document, err := r.value(root.Content[0], 0)
		if err != nil {
			return parseResult{}, fmt.Errorf("document %d, line %d: %w", r.document, r.line, err)
		}
		r.add(document)
	}
	return parseResult{}, ctx.Err()
}

// visit records the node's line for messages. Inside an alias, it charges the node to the budget instead.
func (r *yamlReader) visit(node *yaml.Node) error {
	if len(r.expanding) == 0 {
		r.line = node.Line
		return nil
	}
	return r.budget.charge(node)
}

// warnAboutKey adds a warning at the current line. Inside an alias it does nothing, because the anchor has already caused that
// warning.
func (r *yamlReader) warnAboutKey(text string) {
	if len(r.expanding) == 0 {
		r.warn("document %d, line %d: %s", r.document, r.line, text)
	}
}

// value converts a node of any kind.
func (r *yamlReader) value(node *yaml.Node, depth int) (any, error) {
	if err := r.visit(node); err != nil {
		return nil, err
	}
	switch {
	case depth > maxDepth:
		return nil, errTooDeep
	case node.Kind == yaml.AliasNode:
		return r.alias(node.Alias, depth)
	case node.Kind == yaml.ScalarNode:
		return scalarValue(node)
	case node.Kind == yaml.MappingNode && node.Tag == "!!map":
		return r.mapping(node, depth)
	case node.Kind == yaml.SequenceNode && node.Tag == "!!seq":
		return r.sequence(node, depth)
	}
	return nil, errUnknownTag
}

// alias converts the node that an alias refers to. It builds a new copy, so that a later change to one object cannot affect
// another.
func (r *yamlReader) alias(target *yaml.Node, depth int) (any, error) {
	if r.expanding[target] {
		return nil, errors.New("an anchor holds an alias of itself")
	}
	r.expanding[target] = true
	defer delete(r.expanding, target)
	return r.value(target, depth)
}

// sequence converts a sequence node to a list.
func (r *yamlReader) sequence(node *yaml.Node, depth int) (any, error) {
	items := make([]any, len(node.Content))
	for i, child := range node.Content {
		var err error
		items[i], err = r.value(child, depth+1)
		if err != nil {
			return nil, err
		}
	}
	return items, nil
}

// mapping converts a mapping node. Its own keys override those that "<<" merges in, and the last of two duplicate keys wins.
func (r *yamlReader) mapping(node *yaml.Node, depth int) (any, error) {
	own := make(map[string]any, len(node.Content)/2)
	merged := map[string]any{}
	for pair := range slices.Chunk(node.Content, 2) {
		keyNode := pair[0]
		valueNode := pair[1]
		if keyNode.Tag == "!!merge" {
			if err := r.merge(merged, valueNode, depth); err != nil {
				return nil, err
			}
			continue
		}
		key, err := r.key(keyNode)
		if err != nil {
			return nil, err
		}
		if _, seen := own[key]; seen {
			r.warnAboutKey(fmt.Sprintf("duplicate key %.100q; the last value is used", key))
		}
		own[key], err = r.value(valueNode, depth+1)
		if err != nil {
			return nil, err
		}
	}
	if len(merged) == 0 {
		return own, nil
	}
	maps.Copy(merged, own)
	return merged, nil
}

// merge copies what follows "<<" into target. In a list of mappings, the earlier one wins.
func (r *yamlReader) merge(target map[string]any, node *yaml.Node, depth int) error {
	value, err := r.value(node, depth+1)
	if err != nil {
		return err
	}
	sources, isList := value.([]any)
	if !isList {
		sources = []any{value}
	}
	for _, source := range slices.Backward(sources) {
		mapping, ok := source.(map[string]any)
		if !ok {
			return errors.New("the merge key << takes a mapping or a list of mappings")
		}
		maps.Copy(target, mapping)
	}
	return nil
}

// key returns a mapping's key as it is written. The exceptions are booleans and null, which Ansible and kubectl both
// normalise: "on" becomes "true".
func (r *yamlReader) key(node *yaml.Node) (string, error) {
	err := r.visit(node)
	if err == nil && node.Kind == yaml.AliasNode {
		node = node.Alias
		err = r.budget.charge(node)
	}
	if err != nil {
		return "", err
	}
	if node.Kind != yaml.ScalarNode {
		return "", errors.New("a key is a mapping or a list; quote a value that starts with '{{', or render the file with 'template'")
	}
	if isTagged(node) {
		if _, err := scalarValue(node); err != nil {
			return "", err
		}
	}
	keyword, isKeyword := keywords[node.Value]
	if !isKeyword || !isPlain(node) {
		return node.Value, nil
	}
	key := "null"
	if flag, ok := keyword.(bool); ok {
		key = strconv.FormatBool(flag)
	}
	if key != node.Value {
		r.warnAboutKey(fmt.Sprintf("YAML reads the key %q as %q; quote it to keep it as written", node.Value, key))
	}
	return key, nil
}
