package ansible

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"unicode/utf8"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/redact"
)

// Output is a command's output in a result. It may be large, so it is encoded piece by piece.
type Output string

// outputLines is an Output that is encoded as the list of its lines.
type outputLines string

// Verbatim is JSON that goes into a result unmasked. It is for ciphertext, which masking would corrupt.
type Verbatim []byte

// WithOutput adds the keys in which playbooks look for a command's output.
func (r Result) WithOutput(stdout, stderr string) Result {
	r["stdout"] = Output(stdout)
	r["stdout_lines"] = outputLines(stdout)
	r["stderr"] = Output(stderr)
	r["stderr_lines"] = outputLines(stderr)
	return r
}

// Encoded is a result as JSON, with its secrets masked, in parts. Each part is either a []byte of JSON, or an Output or
// outputLines that is quoted only as it is written.
type Encoded []any

// Encode masks and encodes the result. Everything that can fail happens here, so that a result is never half written.
func (r Result) Encode(mask *redact.Mask) (Encoded, error) {
	encoded := Encoded{[]byte("{")}
	for i, key := range slices.Sorted(maps.Keys(r)) {
		name, _ := json.Marshal(key)
		if i > 0 {
			name = append([]byte(","), name...)
		}
		value, err := encodeValue(r[key], mask)
		if err != nil {
			return nil, err
		}
		encoded = append(encoded, append(name, ':'))
		encoded = append(encoded, value...)
	}
	return append(encoded, []byte("}")), nil
}

// encodeValue masks the secrets in one value of a task's result, and encodes it as JSON.
// A command's output stays a part of its own, which Encoded.Write quotes later.
func encodeValue(value any, mask *redact.Mask) (Encoded, error) {
	switch value := value.(type) {
	case Verbatim:
		return Encoded{[]byte(value)}, nil
	case Output:
		return Encoded{Output(mask.Value(string(value)))}, nil
	case outputLines:
		return Encoded{outputLines(mask.Value(string(value)))}, nil
	case []Result:
		encoded := Encoded{[]byte("[")}
		for i, item := range value {
			parts, err := item.Encode(mask)
			if err != nil {
				return nil, err
			}
			if i > 0 {
				encoded = append(encoded, []byte(","))
			}
			encoded = append(encoded, parts...)
		}
		return append(encoded, []byte("]")), nil
	}
	text, err := mask.Encode(value)
	return Encoded{[]byte(text)}, err
}

// Write writes the JSON on one line, with no line end.
func (e Encoded) Write(to io.Writer) error {
	w := &textWriter{Writer: bufio.NewWriterSize(to, pieceSize)}
	w.encoder = json.NewEncoder(&w.quoted)
	// A bufio.Writer keeps its first error for Flush.
	for _, part := range e {
		switch part := part.(type) {
		case []byte:
			_, _ = w.Write(part)
		case Output:
			w.writeQuoted(string(part))
		case outputLines:
			separator := ""
			_ = w.WriteByte('[')
			for line := range decode.LinesSeq(string(part)) {
				_, _ = w.WriteString(separator)
				w.writeQuoted(line)
				separator = ","
			}
			_ = w.WriteByte(']')
		}
	}
	return w.Flush()
}

// JSON returns what Write would write.
func (e Encoded) JSON() json.RawMessage {
	var whole bytes.Buffer
	_ = e.Write(&whole) // Writing to a buffer cannot fail.
	return whole.Bytes()
}

// pieceSize is how many bytes of an Output are quoted at a time.
const pieceSize = 64 << 10

// textWriter writes JSON strings. It reuses its buffers, so that it allocates no more for a large text than for a small one.
type textWriter struct {
	*bufio.Writer
	encoder *json.Encoder
	// piece is a field so that passing it to the encoder does not allocate.
	piece  string
	quoted bytes.Buffer
}

// writeQuoted writes text as one JSON string, a piece at a time. It never splits a UTF-8 character between two pieces.
func (w *textWriter) writeQuoted(text string) {
	_ = w.WriteByte('"')
	for text != "" {
		end := min(len(text), pieceSize)
		for end < min(len(text), pieceSize+utf8.UTFMax) && !utf8.RuneStart(text[end]) {
			end++
		}
		w.piece = text[:end]
		text = text[end:]
		w.quoted.Reset()
		_ = w.encoder.Encode(&w.piece)
		// Drop the quotes and the newline that the encoder adds.
		_, _ = w.Write(w.quoted.Bytes()[1 : w.quoted.Len()-len("\"\n")])
	}
	_ = w.WriteByte('"')
}
