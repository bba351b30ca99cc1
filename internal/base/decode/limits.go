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

// textWithinLimits is Text, and also rejects input that is too large or has too many keys and items. Each of those costs a
// parser hundreds of bytes, so the check must run before parsing. It therefore counts the punctuation that can start one, even
// inside a string.
func textWithinLimits(data []byte) ([]byte, error) {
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

// aliasBudget counts the values and bytes that the aliases of one text have copied, to stop a "billion laughs" expansion.
type aliasBudget struct{ values, bytes int }

// charge counts one copied node against the limits.
func (b *aliasBudget) charge(node *yaml.Node) error {
	b.values++
	b.bytes += len(node.Value)
	if b.values > maxAliasValues || b.bytes > file.MaxSize {
		return fmt.Errorf("aliases expand past the limit of %d values or %d MiB", maxAliasValues, file.MaxSize>>20)
	}
	return nil
}

// CheckedYAML is Text for YAML that a library will parse, and also enforces this package's limits. Libraries limit how often
// aliases are copied, but not the size of the copies. Syntax errors are left for the library to report.
func CheckedYAML(data []byte) ([]byte, error) {
	text, err := textWithinLimits(data)
	if err != nil {
		return nil, err
	}
	var budget aliasBudget
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var root yaml.Node
		if decoder.Decode(&root) != nil {
			break
		}
		for _, node := range root.Content {
			if err := budget.walk(node, 0, false); err != nil {
				return nil, err
			}
		}
	}
	return text, nil
}

// CheckLimits enforces the limits of CheckedYAML on a file that need not be YAML, or even text. Such a file passes.
func CheckLimits(data []byte) error {
	if _, notText := Text(data); notText == nil {
		_, err := CheckedYAML(data)
		return err
	}
	return nil
}

// walk checks the depth of a node and its descendants, and charges each one that is reached through an alias.
func (b *aliasBudget) walk(node *yaml.Node, depth int, inAlias bool) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
		inAlias = true
	}
	if depth > maxDepth {
		return errTooDeep
	}
	if inAlias {
		if err := b.charge(node); err != nil {
			return err
		}
	}
	for _, child := range node.Content {
		if err := b.walk(child, depth+1, inAlias); err != nil {
			return err
		}
	}
	return nil
}
