package ansible

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"kubeplay/internal/base/notice"
)

const (
	// maxDigits is the longest integer that Python reads or prints by default.
	maxDigits = 4300
	// maxDepth keeps Ansible's recursive walks of a result within Python's stack.
	maxDepth = 100
)

// ForeignJSON returns a JSON document from an outside source in a form that Ansible can load, or false if it is not JSON. A
// number that Python cannot represent, or a value that is nested too deeply, becomes a string of its JSON text. That causes a
// warning, which names the result key.
func ForeignJSON(ctx context.Context, key string, document []byte) (json.RawMessage, bool) {
	text := strings.ToValidUTF8(string(document), "\uFFFD")
	safe := make([]byte, 0, len(text))
	var hugeNumber, tooDeep bool
	depth := 0
	for text != "" {
		token := text[:tokenLength(text)]
		switch first := token[0]; {
		case (first == '[' || first == '{') && depth == maxDepth:
			token = text[:containerLength(text)]
			safe = appendQuoted(safe, token)
			tooDeep = true
		case first == '"':
			safe = appendString(safe, token)
		case isHugeNumber(token):
			safe = appendQuoted(safe, token)
			hugeNumber = true
		default:
			depth += depthChange(first)
			safe = append(safe, token...)
		}
		text = text[len(token):]
	}
	if !json.Valid(safe) {
		return nil, false
	}
	if hugeNumber {
		notice.Warn(ctx, "%s holds a number that is too large for Python, which is given as text.", key)
	}
	if tooDeep {
		notice.Warn(ctx, "%s is nested more than %d levels deep, which is too much for Ansible. "+
			"What lies deeper is given as JSON text.", key, maxDepth)
	}
	return safe, true
}

// tokenLength returns the length of the string or number at the start of text. Anything else counts as one byte. encoding/json
// cannot be used here, because it rejects a document that exceeds its own depth limit.
func tokenLength(text string) int {
	if startsNumber(text) {
		return len(text) - len(strings.TrimLeft(text, "0123456789+-.eE"))
	}
	if text[0] != '"' {
		return 1
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

func startsNumber(text string) bool { return text[0] == '-' || text[0] >= '0' && text[0] <= '9' }

// containerLength returns the length of the array or object at the start of text.
func containerLength(text string) int {
	length := 1
	depth := 1
	for depth > 0 && length < len(text) {
		depth += depthChange(text[length])
		length += tokenLength(text[length:])
	}
	return length
}

// depthChange returns how a token that starts with this byte changes the nesting depth.
func depthChange(first byte) int {
	switch first {
	case '[', '{':
		return 1
	case ']', '}':
		return -1
	}
	return 0
}

// isHugeNumber reports whether Python would reject a number, or read it as infinity.
func isHugeNumber(token string) bool {
	if !startsNumber(token) {
		return false
	}
	if !strings.ContainsAny(token, ".eE") {
		return len(strings.TrimPrefix(token, "-")) > maxDigits
	}
	_, err := strconv.ParseFloat(token, 64)
	return err != nil && json.Valid([]byte(token))
}

// appendString appends a JSON string token. It replaces any unpaired surrogate, which Python reads but cannot print.
func appendString(safe []byte, token string) []byte {
	var decoded string
	mayHaveSurrogate := strings.Contains(token, `\ud`) || strings.Contains(token, `\uD`)
	if mayHaveSurrogate && json.Unmarshal([]byte(token), &decoded) == nil {
		return appendQuoted(safe, decoded)
	}
	return append(safe, token...)
}

// appendQuoted appends text as a JSON string.
func appendQuoted(safe []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // Any string can be encoded.
	return append(safe, quoted...)
}
