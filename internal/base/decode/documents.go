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

// Parse is Documents for a caller that handles the warnings itself. They report duplicate keys, and keys that YAML reads as a
// boolean or null.
func Parse(ctx context.Context, data []byte) (documents []any, warnings []string, err error) {
	text, err := textWithinLimits(data)
	if err != nil {
		return nil, nil, err
	}
	// JSON has a reader of its own, because YAML 1.1 misreads some of it: 1e3, surrogate pairs, values back to back.
	result, isJSON := readJSON(text)
	if !isJSON {
		result, err = readYAML(ctx, text)
	}
	return result.documents, result.warnings, err
}

// IsBlank reports whether a text holds neither a document nor a comment, like the file that a failed command leaves behind.
func IsBlank(data []byte) bool {
	// No blank text is this long, and parsing a large one twice would be slow.
	const longest = 4 << 10
	if len(bytes.TrimSpace(data)) > longest || HasComment(data) {
		return false
	}
	documents, _, err := Parse(context.Background(), data)
	return err == nil && len(documents) == 0
}

// HasComment reports whether a text has a comment. It only looks for a '#', so it is accurate only for a text that holds no
// value.
func HasComment(data []byte) bool { return bytes.ContainsRune(data, '#') }

// SuggestsMissingSeparator reports whether a warning from Documents is one that two manifests cause when the --- between them
// is missing.
func SuggestsMissingSeparator(warning string) bool {
	return strings.Contains(warning, `duplicate key "apiVersion"`) || strings.Contains(warning, `duplicate key "kind"`)
}

// parseResult collects the documents and warnings of a text as it is parsed.
type parseResult struct {
	documents []any
	warnings  []string
	// document is the number of the current document, counted from 1.
	document int
}

// add appends a document, unless it is empty.
func (r *parseResult) add(document any) {
	if !nested.IsEmpty(document) {
		r.documents = append(r.documents, document)
	}
}

// warn appends a warning, unless there are maxWarnings already.
func (r *parseResult) warn(format string, args ...any) {
	if len(r.warnings) < maxWarnings {
		r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
	}
}
