// Package redact keeps Secrets, credentials and hidden fields out of what a task reports.
package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"kubeplay/internal/base/nested"
)

// The placeholders that Ansible itself uses for a secret inside a value, and for a value that is a secret.
const (
	maskedPart  = "********"
	maskedWhole = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
)

// Mask collects one task's secrets, and removes them from what the task reports. Its zero value is ready to use.
type Mask struct {
	mu sync.Mutex
	// everywhere holds the secrets that are hidden in the whole result, longest first.
	everywhere []string
	// inMessages holds the secrets that are hidden in messages and warnings.
	inMessages secretIndex
	// short holds the secrets that are hidden in messages only as whole words, because they also occur inside unrelated words.
	short secretIndex
	// exempt holds the values that were passed to Exempt.
	exempt []string
	// names holds the names of the task's objects and namespaces, which stay readable.
	names map[string]bool
}

// HideEverywhere hides secrets that the task was given, in its whole result, as no_log options are hidden.
func (m *Mask) HideEverywhere(secrets ...string) {
	m.HideInMessages(secrets...)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.everywhere = addSecrets(m.everywhere, secrets)
}

// HideInMessages hides secrets that came from elsewhere, such as a kubeconfig file, in messages and warnings only.
// An object that holds the same text was asked for, and must come back whole.
func (m *Mask) HideInMessages(secrets ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if secret != "" {
			m.inMessages.add(secret)
		}
	}
}

// Exempt keeps these values of the result intact, even if a short secret happens to occur in them. It is for values that later
// tasks need.
func (m *Mask) Exempt(values ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.exempt = append(m.exempt, values...)
}

// addSecrets adds secrets to a list, and sorts it longest first, so that a secret that contains another is hidden whole.
func addSecrets(known, secrets []string) []string {
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if secret != "" && !slices.Contains(known, secret) {
			known = append(known, secret)
		}
	}
	slices.SortFunc(known, longestFirst)
	return known
}

func longestFirst(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) }

// Message returns text with every known secret hidden, also where it is escaped or in base64.
func (m *Mask) Message(text string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	text = hide(text, uniqueLongestFirst(m.inMessages.find(text)), m.isInName)
	return hide(text, uniqueLongestFirst(m.short.find(text)), func(text string, start, end int) bool {
		return !isWord(text, start, end) || m.isInName(text, start, end)
	})
}

// uniqueLongestFirst sorts secrets in place, and removes duplicates.
func uniqueLongestFirst(secrets []string) []string {
	slices.SortFunc(secrets, longestFirst)
	return slices.Compact(secrets)
}

// Value returns one string of a result, with the secrets from HideEverywhere hidden.
func (m *Mask) Value(text string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.hideInValues(text).(string)
}

// Encode returns a result, or a part of one, as JSON, with the secrets from HideEverywhere hidden in every string value.
func (m *Mask) Encode(result any) (json.RawMessage, error) {
	encoded, err := json.Marshal(result)
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil || !slices.ContainsFunc(m.everywhere, func(secret string) bool { return occursIn(encoded, secret) }) {
		return encoded, err
	}
	value, err := nested.FromJSON(encoded)
	if err != nil {
		return nil, err
	}
	return json.Marshal(m.hideInValues(value))
}

// Mapping returns a mapping with the secrets from HideEverywhere hidden in every string value. It does not modify its argument.
func (m *Mask) Mapping(mapping map[string]any) map[string]any {
	m.mu.Lock()
	defer m.mu.Unlock()
	if mapping == nil || len(m.everywhere) == 0 {
		return mapping
	}
	return m.hideInValues(nested.Copy(mapping)).(map[string]any)
}

// occursIn reports whether JSON text may contain a secret. It lets Encode skip decoding a result that has none.
func occursIn(encoded []byte, secret string) bool {
	quoted, err := json.Marshal(secret)
	return err != nil || bytes.Contains(encoded, quoted[1:len(quoted)-1])
}

// hideInValues masks every string in a decoded JSON value. It modifies lists and mappings in place. The caller must hold m.mu.
func (m *Mask) hideInValues(value any) any {
	switch value := value.(type) {
	case string:
		if slices.Contains(m.everywhere, value) {
			return maskedWhole
		}
		if slices.Contains(m.exempt, value) {
			return value
		}
		return hide(value, m.everywhere, m.isInName)
	case []any:
		for i, item := range value {
			value[i] = m.hideInValues(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = m.hideInValues(item)
		}
	}
	return value
}

// hide replaces each occurrence of the secrets in text, except those for whose position skip returns true.
func hide(text string, secrets []string, skip func(text string, start, end int) bool) string {
	for _, secret := range secrets {
		var hidden strings.Builder
		copied := 0
		from := 0
		for {
			offset := strings.Index(text[from:], secret)
			if offset < 0 {
				break
			}
			start := from + offset
			if skip(text, start, start+len(secret)) {
				from = start + 1
				continue
			}
			hidden.WriteString(text[copied:start] + maskedPart)
			copied = start + len(secret)
			from = copied
		}
		text = hidden.String() + text[copied:]
	}
	return text
}
