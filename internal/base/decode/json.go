package decode

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"io"

	"sigs.k8s.io/json"
)

// readJSON reads JSON values that follow each other, with or without YAML's document markers between them.
// It reports false for any other text.
func readJSON(text []byte) (read reading, isJSON bool) {
	for part := range bytes.SplitSeq(bytes.TrimPrefix(text, []byte("---")), []byte("\n---")) {
		for values := json.NewDecoderCaseSensitivePreserveInts(bytes.NewReader(part)); ; {
			var raw stdjson.RawMessage
			if err := values.Decode(&raw); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return reading{}, false
			}
			var document any
			duplicates, err := json.UnmarshalStrict(raw, &document, json.DisallowDuplicateFields)
			if err != nil {
				return reading{}, false
			}
			read.document++
			for _, duplicate := range duplicates {
				read.warn("document %d: %.120s; the last value is used", read.document, duplicate)
			}
			read.add(document)
		}
	}
	return read, true
}
