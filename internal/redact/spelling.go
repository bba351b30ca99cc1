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

// shortestSecret is the length below which a text is too often an ordinary word, or found by chance.
const shortestSecret = 6

var base64Word = regexp.MustCompile(`[A-Za-z0-9+/]{4,}={0,2}`)

// spellings finds secrets in a text, in a time that does not grow with their number.
type spellings struct {
	secrets map[string]bool
	// unindexed wait for the first message, which most tasks never have.
	unindexed []string
	// byStart holds every spelling of the secrets under its first bytes.
	byStart map[string][]string
}

const startLength = 8

func (s *spellings) add(secret string) {
	if s.secrets == nil {
		s.secrets = map[string]bool{}
		s.byStart = map[string][]string{}
	}
	if !s.secrets[secret] {
		s.secrets[secret] = true
		s.unindexed = append(s.unindexed, secret)
	}
}

func (s *spellings) index() {
	for _, secret := range s.unindexed {
		forms := []string{secret, base64.StdEncoding.EncodeToString([]byte(secret))}
		// Twice over in a quoted object's last-applied annotation.
		for _, once := range escaped(secret) {
			forms = append(append(forms, once), escaped(once)...)
		}
		slices.Sort(forms)
		for _, form := range slices.Compact(forms) {
			start := form[:min(len(form), startLength)]
			s.byStart[start] = append(s.byStart[start], form)
		}
	}
	s.unindexed = nil
}

// in returns the parts of text that give a secret away.
func (s *spellings) in(text string) []string {
	if s.secrets == nil {
		return nil
	}
	s.index()
	found := s.search(text)
	for _, word := range base64Word.FindAllString(text, -1) {
		if decoded, err := base64.StdEncoding.DecodeString(word); err == nil && s.givenAwayBy(string(decoded)) {
			found = append(found, word)
		}
	}
	return found
}

func (s *spellings) search(text string) []string {
	found := map[string]bool{}
	for at := range len(text) {
		rest := text[at:]
		for length := 1; length <= min(len(rest), startLength); length++ {
			for _, form := range s.byStart[rest[:length]] {
				if strings.HasPrefix(rest, form) {
					found[form] = true
				}
			}
		}
	}
	return slices.Collect(maps.Keys(found))
}

func (s *spellings) givenAwayBy(decoded string) bool {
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
