// Package decode reads a user's text, YAML and JSON as Ansible does, within stated limits.
//
// A text may hold a Secret, so no error or warning from this package quotes a value.
package decode

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// WithoutBOM drops a byte order mark, and converts UTF-16 that has one to UTF-8, as kubectl does.
func WithoutBOM(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // Neither conversion can fail.
	return text
}

// Text is WithoutBOM for data that must be text. It rejects invalid UTF-8 and NUL bytes, because replacing them would silently
// change a value.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(encoding.UTF8Validator, WithoutBOM(data))
	valid, _, hasZero := bytes.Cut(text, []byte{0})
	if err != nil || hasZero {
		return nil, fmt.Errorf("line %d is not valid UTF-8; save the text as UTF-8", bytes.Count(valid, []byte("\n"))+1)
	}
	return text, nil
}

// Lines splits a text at LF, CRLF or CR, as Python does. A final line break adds no empty line.
func Lines(text string) []string { return slices.AppendSeq([]string{}, LinesSeq(text)) }

// LinesSeq is Lines for a text that is too large to copy.
func LinesSeq(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(text) {
			line = strings.TrimSuffix(line, "\n")
			line = strings.TrimSuffix(line, "\r")
			for part := range strings.SplitSeq(line, "\r") {
				if !yield(part) {
					return
				}
			}
		}
	}
}
