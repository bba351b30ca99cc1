package redact

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// shortestSecret is the length below which a text is too likely to be an ordinary word, or a part of one, to be masked
// wherever it occurs.
const shortestSecret = 6

var base64Word = regexp.MustCompile(`[A-Za-z0-9+/]{4,}={0,2}`)

// secretIndex finds secrets in a text, whether plain, escaped or in base64. The time that it takes does not grow with their
// number.
type secretIndex struct {
	secrets map[string]bool
	// pending holds the secrets that are not in byPrefix yet. Indexing waits for the first message, which most tasks never have.
	pending []string
	// byPrefix holds every encoded form of the secrets, under its first prefixLength bytes.
	byPrefix map[string][]string
}

const prefixLength = 8

// add records a secret. It is indexed at the next call of find.
func (s *secretIndex) add(secret string) {
	if s.secrets == nil {
		s.secrets = map[string]bool{}
		s.byPrefix = map[string][]string{}
	}
	if !s.secrets[secret] {
		s.secrets[secret] = true
		s.pending = append(s.pending, secret)
	}
}

// indexPending adds the forms of each pending secret to byPrefix.
func (s *secretIndex) indexPending() {
	for _, secret := range s.pending {
		forms := []string{secret, base64.StdEncoding.EncodeToString([]byte(secret))}
		// A secret is escaped twice in the last-applied annotation of a quoted object.
		for _, once := range escaped(secret) {
			forms = append(forms, once)
			forms = append(forms, escaped(once)...)
		}
		slices.Sort(forms)
		for _, form := range slices.Compact(forms) {
			prefix := form[:min(len(form), prefixLength)]
			s.byPrefix[prefix] = append(s.byPrefix[prefix], form)
		}
	}
	s.pending = nil
}

// find returns the substrings of text that reveal a secret: its indexed forms, and base64 words that contain one when decoded.
func (s *secretIndex) find(text string) []string {
	if s.secrets == nil {
		return nil
	}
	s.indexPending()
	found := s.search(text)
	for _, word := range base64Word.FindAllString(text, -1) {
		if decoded, err := base64.StdEncoding.DecodeString(word); err == nil && s.revealsSecret(string(decoded)) {
			found = append(found, word)
		}
	}
	return found
}

// search returns the indexed forms that occur in text.
func (s *secretIndex) search(text string) []string {
	found := map[string]bool{}
	for at := range len(text) {
		rest := text[at:]
		for length := 1; length <= min(len(rest), prefixLength); length++ {
			for _, form := range s.byPrefix[rest[:length]] {
				if strings.HasPrefix(rest, form) {
					found[form] = true
				}
			}
		}
	}
	return slices.Collect(maps.Keys(found))
}

// revealsSecret reports whether the decoded text of a base64 word contains a secret. A short secret counts only if it is the
// whole text or the password in it, because it may otherwise be a coincidence.
func (s *secretIndex) revealsSecret(decoded string) bool {
	return slices.ContainsFunc(s.search(decoded), func(form string) bool {
		// Basic authentication encodes "user:password", and a file's text may end in a newline.
		return len(form) >= shortestSecret || strings.TrimSpace(decoded) == form || strings.HasSuffix(decoded, ":"+form)
	})
}

// escaped returns text as Go and as JSON write it between quotes.
func escaped(text string) []string {
	inGo := strconv.Quote(text)
	inJSON, _ := json.Marshal(text) // Any string can be written.
	return []string{inGo[1 : len(inGo)-1], string(inJSON[1 : len(inJSON)-1])}
}
