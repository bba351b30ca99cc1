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
func readJSON(text []byte) (result parseResult, isJSON bool) {
	text = bytes.TrimPrefix(text, []byte("---"))
	for part := range bytes.SplitSeq(text, []byte("\n---")) {
		decoder := json.NewDecoderCaseSensitivePreserveInts(bytes.NewReader(part))
		for {
			var raw stdjson.RawMessage
			err := decoder.Decode(&raw)
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return parseResult{}, false
			}
			var document any
			duplicates, err := json.UnmarshalStrict(raw, &document, json.DisallowDuplicateFields)
			if err != nil {
				return parseResult{}, false
			}
			result.document++
			for _, duplicate := range duplicates {
				result.warn("document %d: %.120s; the last value is used", result.document, duplicate)
			}
			result.add(document)
		}
	}
	return result, true
}
