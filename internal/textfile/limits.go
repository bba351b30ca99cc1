package textfile

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// MaxDepth is how deeply values may nest.
const MaxDepth = 200

const (
	maxEntries     = 4_000_000
	maxAliasValues = 1_000_000
)

// ErrTooDeep reports nesting past MaxDepth.
var ErrTooDeep = fmt.Errorf("values are nested deeper than the limit of %d levels", MaxDepth)

// CheckEntries refuses YAML or JSON with too many keys and items, each of which costs a parser hundreds of bytes.
// It must come before the parser, so it counts the punctuation that can start one, even in a string.
func CheckEntries(text []byte) error {
	entries := 0
	for i, char := range text {
		switch char {
		case ',', '[', '{':
			entries++
		case ':', '-', '?':
			if i+1 < len(text) && (text[i+1] <= ' ' || text[i+1] > '~') {
				entries++
			}
		}
		if entries > maxEntries {
			return fmt.Errorf("it has more than the limit of %d keys and items; split it into several files", maxEntries)
		}
	}
	return nil
}

// Expansion counts what the aliases of one text have copied.
type Expansion struct{ values, bytes int }

// Charge counts one copied node against the limits.
func (e *Expansion) Charge(node *yaml.Node) error {
	e.values++
	e.bytes += len(node.Value)
	if e.values > maxAliasValues || e.bytes > MaxSize {
		return fmt.Errorf("aliases expand past the limit of %d values or %d MiB", maxAliasValues, MaxSize>>20)
	}
	return nil
}

// DecodeYAML is Decode for text that goes on to a library's parser: those count the copies of an alias, but not their size.
// It holds the text to the limits, and leaves faults of syntax to that parser.
func DecodeYAML(data []byte) ([]byte, error) {
	text, err := Decode(data)
	if err != nil {
		return nil, err
	}
	if err := CheckEntries(text); err != nil {
		return nil, err
	}
	var expansion Expansion
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for root := new(yaml.Node); decoder.Decode(root) == nil; root = new(yaml.Node) {
		for _, node := range root.Content {
			if err := expansion.walk(node, 0, false); err != nil {
				return nil, err
			}
		}
	}
	return text, nil
}

func (e *Expansion) walk(node *yaml.Node, depth int, copied bool) error {
	if node.Kind == yaml.AliasNode {
		node, copied = node.Alias, true
	}
	if depth > MaxDepth {
		return ErrTooDeep
	}
	if copied {
		if err := e.Charge(node); err != nil {
			return err
		}
	}
	for _, child := range node.Content {
		if err := e.walk(child, depth+1, copied); err != nil {
			return err
		}
	}
	return nil
}
