package forward

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"
)

// addressOf puts a task's path, with any query, after an origin. Escapes, double slashes and dot segments stay as written.
func addressOf(origin, path string) (*url.URL, error) {
	if strings.Contains(path, "#") {
		return nil, errors.New("path has a #, and what follows it would not be sent: write it as %23, or leave the fragment out")
	}
	address, err := url.Parse(origin + "/" + escapeUnsafe(strings.TrimPrefix(path, "/")))
	if err != nil {
		return nil, errors.New("path must have no control character, and no % but in an escape such as %25")
	}
	return address, nil
}

// escapeUnsafe escapes only the characters that cannot be sent as they are.
// If a path holds any of them, net/url decodes and encodes all of it again, which turns %2F into a slash.
func escapeUnsafe(reference string) string {
	path, query, hasQuery := strings.Cut(reference, "?")
	path = escapeBytes(path, " \"<>\\^`{|}")
	if !hasQuery {
		return path
	}
	return path + "?" + escapeBytes(query, " ")
}

// escapeBytes escapes the given characters, and all that is not ASCII.
func escapeBytes(text, characters string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if b >= utf8.RuneSelf || strings.IndexByte(characters, b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}
