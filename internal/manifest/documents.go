// Package manifest turns text, task values and URLs into Kubernetes objects.
//
// A manifest may hold a Secret, so no error or warning from this package quotes a value.
package manifest

import (
	"context"
	"fmt"

	"kubeplay/internal/notice"
	"kubeplay/internal/textfile"
)

// MaxSize is the most bytes that one manifest or download may hold.
const MaxSize = textfile.MaxSize

const (
	maxDepth    = textfile.MaxDepth
	maxDigits   = 4300
	maxWarnings = 20
)

var (
	errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB; split it into several files", MaxSize>>20)
	errTooDeep  = textfile.ErrTooDeep
)

// Documents reads YAML or JSON text as JSON values: string, bool, int64, float64, json.Number for an
// integer past int64, nil, []any and map[string]any. Empty documents are dropped.
// Source names the text in errors and warnings.
func Documents(ctx context.Context, source string, text []byte) ([]any, error) {
	if len(text) > MaxSize {
		return nil, fmt.Errorf("%s: %w", source, errTooLarge)
	}
	text, err := textfile.Decode(text)
	if err == nil {
		err = textfile.CheckEntries(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	read := readText(ctx, text)
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if read.fault != nil {
		return nil, fmt.Errorf("%s: %s", source, read.fault)
	}
	for _, warning := range read.warnings {
		notice.Warn(ctx, "%s: %s", source, warning)
	}
	return read.documents, nil
}

// readText tries JSON first, because YAML 1.1 misreads some of it: 1e3, surrogate pairs, values back to back.
func readText(ctx context.Context, text []byte) reading {
	if !startsLikeJSON(text) {
		return readYAML(ctx, text)
	}
	asJSON, wellFormed := readJSON(ctx, text)
	if wellFormed {
		return asJSON
	}
	asYAML := readYAML(ctx, text)
	if asYAML.fault != nil && asYAML.fault.line < asJSON.fault.line {
		return asJSON
	}
	return asYAML
}

// reading is what one parser made of a text.
type reading struct {
	documents []any
	warnings  []remark
	fault     *remark
}

func (r *reading) add(document any) {
	if !isEmpty(document) {
		r.documents = append(r.documents, document)
	}
}

func (r *reading) wantsWarnings() bool {
	return len(r.warnings) < maxWarnings
}

// remark is a sentence about one place in a text. Documents and lines count from 1.
type remark struct {
	document, line int
	text           string
}

func (r remark) String() string {
	return fmt.Sprintf("document %d, line %d: %s", r.document, r.line, r.text)
}

func duplicateKey(key string) string {
	return fmt.Sprintf("duplicate key %.100q; the last value is used", key)
}

func isEmpty(document any) bool {
	switch value := document.(type) {
	case nil:
		return true
	case string:
		return value == ""
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return false
}
