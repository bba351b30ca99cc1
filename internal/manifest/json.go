package manifest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
)

var errNotJSON = errors.New("invalid JSON; look for a missing or extra comma, quote or bracket")

// skipSeparators passes over what may stand between JSON values: white space and YAML's document markers.
func skipSeparators(text []byte) []byte {
	for {
		rest, found := bytes.CutPrefix(bytes.TrimLeft(text, " \t\r\n"), []byte("---\n"))
		if !found {
			return rest
		}
		text = rest
	}
}

func startsLikeJSON(text []byte) bool {
	text = skipSeparators(text)
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}

// jsonReader goes token by token, since encoding/json passes over duplicate keys in silence.
type jsonReader struct {
	reading
	text     []byte
	start    int // of the current document in text
	document int
	decoder  *json.Decoder
}

// readJSON reads a series of objects or arrays. If the text is not well formed, it may still be YAML.
func readJSON(ctx context.Context, text []byte) (read reading, wellFormed bool) {
	r := jsonReader{text: text}
	for rest := skipSeparators(text); len(rest) > 0 && ctx.Err() == nil; rest = skipSeparators(text[r.offset():]) {
		r.document++
		r.start = len(text) - len(rest)
		r.decoder = json.NewDecoder(bytes.NewReader(rest))
		r.decoder.UseNumber()
		if !startsLikeJSON(rest) {
			return reading{fault: r.remark(errNotJSON.Error())}, false
		}
		document, err := r.value(0)
		if err != nil {
			return reading{fault: r.remark(err.Error())}, !errors.Is(err, errNotJSON)
		}
		r.add(document)
	}
	return r.reading, true
}

func (r *jsonReader) offset() int {
	return r.start + int(r.decoder.InputOffset())
}

func (r *jsonReader) remark(text string) *remark {
	return &remark{document: r.document, line: lineAt(r.text, r.offset()), text: text}
}

func (r *jsonReader) value(depth int) (any, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	token, err := r.decoder.Token()
	if err != nil {
		return nil, errNotJSON
	}
	switch token {
	case json.Delim('{'):
		return r.object(depth)
	case json.Delim('['):
		return r.array(depth)
	case json.Delim('}'), json.Delim(']'):
		return nil, errNotJSON
	}
	if number, ok := token.(json.Number); ok {
		return jsonNumber(number)
	}
	return token, nil
}

func (r *jsonReader) object(depth int) (any, error) {
	object := map[string]any{}
	for r.decoder.More() {
		token, err := r.decoder.Token()
		key, isString := token.(string)
		if err != nil || !isString {
			return nil, errNotJSON
		}
		if _, seen := object[key]; seen && r.wantsWarnings() {
			r.warnings = append(r.warnings, *r.remark(duplicateKey(key)))
		}
		if object[key], err = r.value(depth + 1); err != nil {
			return nil, err
		}
	}
	return object, r.closing()
}

func (r *jsonReader) array(depth int) (any, error) {
	array := []any{}
	for r.decoder.More() {
		item, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	return array, r.closing()
}

func (r *jsonReader) closing() error {
	if _, err := r.decoder.Token(); err != nil {
		return errNotJSON
	}
	return nil
}

func jsonNumber(number json.Number) (any, error) {
	if strings.ContainsAny(string(number), ".eE") {
		return parseFloat(string(number))
	}
	return parseInteger(string(number))
}

func lineAt(text []byte, offset int) int {
	return bytes.Count(text[:offset], []byte("\n")) + 1
}
