package charts

import "strings"

// separators are the characters that end a name or a value in a --set text.
const separators = "=.,{}["

// Unquote undoes the shell quoting that playbooks put in a raw --set text, as in notes."a\.b"='c d'.
// Quotes count only around a whole name or value, so an apostrophe within one stays.
// As in a shell, a doubled backslash becomes one, except within single quotes.
func Unquote(text string) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		startsWord := i == 0 || isSeparator(text[i-1])
		if inside, ok := quotedWord(text[i:]); ok && startsWord {
			if text[i] == '"' {
				plain.WriteString(strings.ReplaceAll(inside, `\\`, `\`))
			} else {
				plain.WriteString(inside)
			}
			i += len(inside) + 1
			continue
		}
		if strings.HasPrefix(text[i:], `\\`) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

// quotedWord returns what is inside the quotes with which text starts, if a separator or the end follows them.
func quotedWord(text string) (inside string, ok bool) {
	quote := text[:1]
	if quote != `"` && quote != "'" {
		return "", false
	}
	inside, after, closed := strings.Cut(text[1:], quote)
	return inside, closed && (after == "" || isSeparator(after[0]))
}

func isSeparator(char byte) bool { return strings.IndexByte(separators, char) >= 0 }
