package ansible

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ShortestTelling is the length below which a text is too often an ordinary word, or found by chance.
const ShortestTelling = 6

var base64Word = regexp.MustCompile(`[A-Za-z0-9+/]{4,}={0,2}`)

// base64Words maps each word of text that is valid base64 to what it encodes.
func base64Words(text string) map[string]string {
	words := map[string]string{}
	for _, word := range base64Word.FindAllString(text, -1) {
		if decoded, err := base64.StdEncoding.DecodeString(word); err == nil {
			words[word] = string(decoded)
		}
	}
	return words
}

// spellingsIn returns the parts of text that give the secret away. encoded is base64Words(text).
func spellingsIn(text string, encoded map[string]string, secret string) []string {
	found := []string{secret, base64.StdEncoding.EncodeToString([]byte(secret))}
	if strings.Contains(text, `\`) {
		// Twice over in a quoted object's last-applied annotation.
		for _, once := range escaped(secret) {
			found = append(append(found, once), escaped(once)...)
		}
	}
	found = slices.DeleteFunc(found, func(spelling string) bool { return !strings.Contains(text, spelling) })
	for word, decoded := range encoded {
		// Basic authentication encodes "user:password", and a file's text may end in a newline.
		whole := strings.TrimSpace(decoded) == secret || strings.HasSuffix(decoded, ":"+secret)
		if whole || len(secret) >= ShortestTelling && strings.Contains(decoded, secret) {
			found = append(found, word)
		}
	}
	return found
}

// escaped returns text as Go and as JSON write it between quotes.
func escaped(text string) []string {
	inGo := strconv.Quote(text)
	inJSON, _ := json.Marshal(text) // Any string can be written.
	return []string{inGo[1 : len(inGo)-1], string(inJSON[1 : len(inJSON)-1])}
}
