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

// The two marks that Ansible itself puts in a secret's place.
const (
	maskedPart  = "********"
	maskedWhole = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
)

// Mask knows one task's secrets, and removes them from what the task reports.
type Mask struct {
	mu         sync.Mutex
	everywhere []string
	inMessages spellings
	// short holds the secrets that are hidden only where they stand as a word, since they occur by chance inside others.
	short  spellings
	spared []string
	// names holds those of the task's objects and namespaces, which no mask alters.
	names map[string]bool
}

// HideEverywhere hides secrets that the task was given, in its whole result, as no_log options are hidden.
func (m *Mask) HideEverywhere(secrets ...string) {
	m.HideInMessages(secrets...)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.everywhere = withSecrets(m.everywhere, secrets)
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

// Exempt keeps values whole that later tasks need, and in which a short secret may stand by chance.
func (m *Mask) Exempt(values ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spared = append(m.spared, values...)
}

// withSecrets keeps the longest first, so that a secret that contains another is hidden whole.
func withSecrets(known, secrets []string) []string {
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
	text = hide(text, sorted(m.inMessages.in(text)), m.isInName)
	return hide(text, sorted(m.short.in(text)), func(text string, start, end int) bool {
		return !isWord(text, start, end) || m.isInName(text, start, end)
	})
}

func sorted(secrets []string) []string {
	slices.SortFunc(secrets, longestFirst)
	return slices.Compact(secrets)
}

// Value returns one text of a result, with the task's own secrets hidden.
func (m *Mask) Value(text string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.hideInValues(text).(string)
}

// Encode returns a result or a part of one as JSON, with the task's own secrets hidden in every value.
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

func occursIn(encoded []byte, secret string) bool {
	quoted, err := json.Marshal(secret)
	return err != nil || bytes.Contains(encoded, quoted[1:len(quoted)-1])
}

func (m *Mask) hideInValues(value any) any {
	switch value := value.(type) {
	case string:
		if slices.Contains(m.everywhere, value) {
			return maskedWhole
		}
		if slices.Contains(m.spared, value) {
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

// hide replaces each occurrence of the secrets, but those that stays is true of.
func hide(text string, secrets []string, stays func(text string, start, end int) bool) string {
	for _, secret := range secrets {
		var hidden strings.Builder
		copied := 0
		for from := 0; ; {
			offset := strings.Index(text[from:], secret)
			if offset < 0 {
				break
			}
			start := from + offset
			if stays(text, start, start+len(secret)) {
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
