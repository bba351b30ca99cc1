package redact

import "strings"

// longestName is the most that an object's name may have.
const longestName = 253

// ExemptNames keeps the names of objects and namespaces readable, even if a secret is the same text or a part of one.
// Masking a name would hide the cause of an error, and give the secret away to anyone who knows the name.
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

// wordAround widens a range to the whole word: letters, digits and dashes, and single dots or underscores between them.
func wordAround(text string, start, end int) (from, to int) {
	isAlphanumeric := func(i int) bool {
		if i < 0 || i >= len(text) || i > 0 && text[i-1] == '\\' { // The n of \n is no letter.
			return false
		}
		c := text[i]
		return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
	}
	isInWord := func(i int) bool {
		isJoint := isAlphanumeric(i-1) && isAlphanumeric(i+1) && strings.IndexByte("._", text[i]) >= 0
		return isAlphanumeric(i) || isJoint || 0 <= i && i < len(text) && text[i] == '-'
	}
	from = start
	to = end
	for start-from < longestName && isInWord(from-1) {
		from--
	}
	for to-end < longestName && isInWord(to) {
		to++
	}
	return from, to
}
