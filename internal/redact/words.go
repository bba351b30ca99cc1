package redact

import "strings"

// longestName is the maximum length of an object's name.
const longestName = 253

// ExemptNames keeps the names of objects and namespaces readable, even if a secret is the same text or a part of one.
// Masking a name would hide the cause of an error, and reveal the secret to anyone who knows the name.
func (m *Mask) ExemptNames(names ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.names == nil {
		m.names = map[string]bool{}
	}
	for _, name := range names {
		for part := range strings.SplitSeq(name, ":") { // As in system:auth-delegator.
			m.names[part] = true
		}
	}
}

// isInName reports whether text[start:end] lies within a word that is a known name.
func (m *Mask) isInName(text string, start, end int) bool {
	start, end = wordAround(text, start, end)
	return m.names[text[start:end]]
}

// isWord reports whether text[start:end] is not a part of a longer word.
func isWord(text string, start, end int) bool {
	from, to := wordAround(text, start, end)
	return from == start && to == end
}

// wordAround widens a range of text to the whole word that contains it, by at most longestName bytes on each side.
func wordAround(text string, start, end int) (from, to int) {
	from = start
	to = end
	for start-from < longestName && isWordByte(text, from-1) {
		from--
	}
	for to-end < longestName && isWordByte(text, to) {
		to++
	}
	return from, to
}

// isWordByte reports whether text[i] is a letter, a digit, a dash, or a dot or underscore between two letters or digits.
// It is false if i is out of range.
func isWordByte(text string, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	if text[i] == '.' || text[i] == '_' {
		return isAlphanumeric(text, i-1) && isAlphanumeric(text, i+1)
	}
	return text[i] == '-' || isAlphanumeric(text, i)
}

// isAlphanumeric reports whether text[i] is an ASCII letter or digit. It is false if i is out of range,
// and for a byte that follows a backslash, such as the n of \n.
func isAlphanumeric(text string, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	if i > 0 && text[i-1] == '\\' {
		return false
	}
	c := text[i]
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
