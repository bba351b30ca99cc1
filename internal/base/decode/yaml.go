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

// yamlReader builds values from the library's nodes, whose own reading of scalars is not Ansible's.
type yamlReader struct {
	reading
	line int // of the node at hand, or of the alias that led to it

	expanding map[*yaml.Node]bool
	expansion expansion
}

func readYAML(ctx context.Context, text []byte) (reading, error) {
	r := yamlReader{expanding: map[*yaml.Node]bool{}}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ctx.Err() == nil; {
		var root yaml.Node
		r.document++
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return r.reading, nil
		} else if err != nil {
			return reading{}, syntaxError(text, r.document, err)
		}
		document, err := r.value(root.Content[0], 0)
		if err != nil {
			return reading{}, fmt.Errorf("document %d, line %d: %w", r.document, r.line, err)
		}
		r.add(document)
	}
	return reading{}, ctx.Err()
}

// visit notes the place, and charges what an alias copies against the limits.
func (r *yamlReader) visit(node *yaml.Node) error {
	if len(r.expanding) == 0 {
		r.line = node.Line
		return nil
	}
	return r.expansion.charge(node)
}

func (r *yamlReader) warnOfKey(text string) {
	if len(r.expanding) == 0 {
		r.warn("document %d, line %d: %s", r.document, r.line, text)
	}
}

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

// alias builds a fresh copy, so that a later change to one object cannot reach another.
func (r *yamlReader) alias(target *yaml.Node, depth int) (any, error) {
	if r.expanding[target] {
		return nil, errors.New("an anchor holds an alias of itself")
	}
	r.expanding[target] = true
	defer delete(r.expanding, target)
	return r.value(target, depth)
}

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

func (r *yamlReader) mapping(node *yaml.Node, depth int) (any, error) {
	own := make(map[string]any, len(node.Content)/2)
	merged := map[string]any{}
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Tag == "!!merge" {
			if err := r.merge(merged, pair[1], depth); err != nil {
				return nil, err
			}
			continue
		}
		key, err := r.key(pair[0])
		if err != nil {
			return nil, err
		}
		if _, seen := own[key]; seen {
			r.warnOfKey(fmt.Sprintf("duplicate key %.100q; the last value is used", key))
		}
		own[key], err = r.value(pair[1], depth+1)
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

// key gives a key as written, but for booleans and null, which Ansible and kubectl both respell.
func (r *yamlReader) key(node *yaml.Node) (string, error) {
	err := r.visit(node)
	if err == nil && node.Kind == yaml.AliasNode {
		node = node.Alias
		err = r.expansion.charge(node)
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
	word, isWord := words[node.Value]
	if !isWord || !isPlain(node) {
		return node.Value, nil
	}
	key := "null"
	if truth, ok := word.(bool); ok {
		key = strconv.FormatBool(truth)
	}
	if key != node.Value {
		r.warnOfKey(fmt.Sprintf("YAML reads the key %q as %q; quote it to keep it as written", node.Value, key))
	}
	return key, nil
}
