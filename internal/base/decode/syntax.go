package decode

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

var parserMessage = regexp.MustCompile(`^yaml: (line \d+: )?(.*)`)

// syntaxError words the parser's message about a document. If that names a line, it may be where the faulty block starts.
func syntaxError(text []byte, document int, cause error) error {
	place := ": "
	problem := cause.Error()
	if parts := parserMessage.FindStringSubmatch(problem); parts != nil {
		problem = parts[2]
		if parts[1] != "" {
			place = ", at or after " + parts[1]
		}
	}
	switch {
	case strings.HasPrefix(problem, "unknown anchor"): // Only this message quotes the input, which may be a password.
		problem = "an alias names no anchor; quote a value that starts with '*'"
	case strings.HasPrefix(problem, "exceeded max depth"):
		problem = errTooDeep.Error()
	case problem == "found character that cannot start any token":
		problem += "; indent with spaces, and quote a value that starts with '@', '%' or '`'"
	}
	return fmt.Errorf("document %d%sinvalid YAML: %s%s", document, place, problem, Hint(text))
}

// maxHinted bounds the search, so that a huge file is still refused quickly.
const maxHinted = 1 << 20

var unseen = regexp.MustCompile(`(?m)^ *(?:(\t)[ \t]*[^\s#]|\x{A0})|[:-]\x{A0}`)

// Hint names a character that an editor shows as a space and YAML does not take for one, to end a message on bad syntax.
func Hint(text []byte) string {
	found := unseen.FindSubmatchIndex(text[:min(len(text), maxHinted)])
	if found == nil {
		return ""
	}
	line := bytes.Count(text[:found[0]], []byte("\n")) + 1
	if found[2] >= 0 {
		return fmt.Sprintf(" (line %d is indented with a tab)", line)
	}
	return fmt.Sprintf(" (line %d has a no-break space)", line)
}
