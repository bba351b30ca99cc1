package decode

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
)

const maxWarnings = 20

// Documents reads YAML or JSON text as JSON values: string, bool, int64, float64, json.Number for a YAML
// integer past int64, nil, []any and map[string]any. Empty documents are dropped.
// Source names the text in errors and warnings.
func Documents(ctx context.Context, source string, data []byte) ([]any, error) {
	documents, warnings, err := Parse(ctx, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	for _, warning := range warnings {
		notice.Warn(ctx, "%s: %s", source, warning)
	}
	return documents, nil
}

// Parse is Documents for a caller that judges the warnings itself. They are about keys that are repeated or respelled.
func Parse(ctx context.Context, data []byte) (documents []any, warnings []string, err error) {
	text, err := boundedText(data)
	if err != nil {
		return nil, nil, err
	}
	// JSON has a reader of its own, because YAML 1.1 misreads some of it: 1e3, surrogate pairs, values back to back.
	read, isJSON := readJSON(text)
	if !isJSON {
		read, err = readYAML(ctx, text)
	}
	return read.documents, read.warnings, err
}

// IsBlank reports whether a text holds neither a document nor a comment, as a file does that a failed command left behind.
func IsBlank(data []byte) bool {
	// No blank text is this long, and parsing a large one twice would be slow.
	const longest = 4 << 10
	if len(bytes.TrimSpace(data)) > longest || HasComment(data) {
		return false
	}
	documents, _, err := Parse(context.Background(), data)
	return err == nil && len(documents) == 0
}

// HasComment reports whether a text that holds no value has a comment.
func HasComment(data []byte) bool { return bytes.ContainsRune(data, '#') }

// SuggestsMissingSeparator reports whether a warning of Documents is one that two manifests give if no --- parts them.
func SuggestsMissingSeparator(warning string) bool {
	return strings.Contains(warning, `duplicate key "apiVersion"`) || strings.Contains(warning, `duplicate key "kind"`)
}

// reading is what a parser has made of a text so far.
type reading struct {
	documents []any
	warnings  []string
	// document is the number of the current one, from 1.
	document int
}

func (r *reading) add(document any) {
	if !nested.IsEmpty(document) {
		r.documents = append(r.documents, document)
	}
}

func (r *reading) warn(format string, args ...any) {
	if len(r.warnings) < maxWarnings {
		r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
	}
}
