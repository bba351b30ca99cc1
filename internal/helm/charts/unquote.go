package charts

import "strings"

// Unquote undoes the shell quoting that playbooks put in a raw --set text, as in notes."a\.b"='c d'.
// Quotes count only around a whole name or value, so an apostrophe within one stays.
func Unquote(text string) string {
	const separators = "=.,{}["
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		char := text[i]
		rest := text[i+1:]
		if (char == '"' || char == '\'') && (i == 0 || strings.IndexByte(separators, text[i-1]) >= 0) {
			inside, after, closed := strings.Cut(rest, string(char))
			if closed && (after == "" || strings.IndexByte(separators, after[0]) >= 0) {
				i += len(inside) + 1
				if char == '"' {
					inside = strings.ReplaceAll(inside, `\\`, `\`)
				}
				plain.WriteString(inside)
				continue
			}
		}
		if char == '\\' && strings.HasPrefix(rest, `\`) {
			i++
		}
		plain.WriteByte(char)
	}
	return plain.String()
}
