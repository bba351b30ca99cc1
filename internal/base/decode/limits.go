package decode

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"

	"kubeplay/internal/base/file"
)

const (
	maxDepth       = 200
	maxDigits      = 4300
	maxEntries     = 4_000_000
	maxAliasValues = 1_000_000
)

var errTooDeep = fmt.Errorf("values are nested deeper than the limit of %d levels", maxDepth)

// boundedText refuses YAML or JSON with too many keys and items, each of which costs a parser hundreds of bytes.
// It must come before the parser, so it counts the punctuation that can start one, even in a string.
func boundedText(data []byte) ([]byte, error) {
	if len(data) > file.MaxSize {
		return nil, file.ErrTooLarge
	}
	text, err := Text(data)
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
			return nil, fmt.Errorf("it has more than the limit of %d keys and items; split it into several files", maxEntries)
		}
	}
	return text, err
}

// expansion counts what the aliases of one text have copied.
type expansion struct{ values, bytes int }

// charge counts one copied node against the limits.
func (e *expansion) charge(node *yaml.Node) error {
	e.values++
	e.bytes += len(node.Value)
	if e.values > maxAliasValues || e.bytes > file.MaxSize {
		return fmt.Errorf("aliases expand past the limit of %d values or %d MiB", maxAliasValues, file.MaxSize>>20)
	}
	return nil
}

// CheckedYAML is Text for YAML that goes on to a library's parser: those count the copies of an alias, but not their size.
// It holds the text to the limits, and leaves faults of syntax to that parser.
func CheckedYAML(data []byte) ([]byte, error) {
	text, err := boundedText(data)
	if err != nil {
		return nil, err
	}
	var copied expansion
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for root := new(yaml.Node); decoder.Decode(root) == nil; root = new(yaml.Node) {
		for _, node := range root.Content {
			if err := copied.walk(node, 0, false); err != nil {
				return nil, err
			}
		}
	}
	return text, nil
}

// CheckLimits is CheckedYAML for a file that may be no YAML, or no text at all. Such a file passes.
func CheckLimits(data []byte) error {
	if _, notText := Text(data); notText == nil {
		_, err := CheckedYAML(data)
		return err
	}
	return nil
}

func (e *expansion) walk(node *yaml.Node, depth int, copied bool) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
		copied = true
	}
	if depth > maxDepth {
		return errTooDeep
	}
	if copied {
		if err := e.charge(node); err != nil {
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
