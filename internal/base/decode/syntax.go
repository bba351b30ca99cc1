package decode

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

var parserMessage = regexp.MustCompile(`^yaml: (line \d+: )?(.*)`)

// syntaxError rewrites the YAML parser's error so that it names the document, quotes no input, and suggests a fix. The
// parser's line number may be the start of the faulty block, so it is reported as "at or after".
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
	return fmt.Errorf("document %d%sinvalid YAML: %s%s", document, place, problem, WhitespaceHint(text))
}

// maxHinted is how many bytes Hint searches, so that a huge file is still rejected quickly.
const maxHinted = 1 << 20

// invisibleCharacter matches indentation with a tab, which it captures, or a no-break space where YAML needs a space.
var invisibleCharacter = regexp.MustCompile(`(?m)^ *(?:(\t)[ \t]*[^\s#]|\x{A0})|[:-]\x{A0}`)

// WhitespaceHint returns a suffix for a syntax error if the text has a tab or a no-break space where YAML needs a space, and otherwise
// "".
func WhitespaceHint(text []byte) string {
	found := invisibleCharacter.FindSubmatchIndex(text[:min(len(text), maxHinted)])
	if found == nil {
		return ""
	}
	line := bytes.Count(text[:found[0]], []byte("\n")) + 1
	if found[2] >= 0 {
		return fmt.Sprintf(" (line %d is indented with a tab)", line)
	}
	return fmt.Sprintf(" (line %d has a no-break space)", line)
}
