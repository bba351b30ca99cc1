package template

import (
	"fmt"
	"regexp"
	"strings"

	"kubeplay/internal/base/decode"
)

// The grammar of a parameter file. The dotenv libraries are not used: they expand $NAME, which alters passwords,
// and their errors quote the file.
const (
	// continuation is a backslash that ends a line. Together with the indentation that follows, it stands for one space.
	continuation = `\\[ \t]*\n`
	restOfLine   = `(?:` + continuation + `|.)*`

	namePart    = `[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*`
	quotedValue = `(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)')[ \t]*(?:#.*)?`
	bareValue   = `(` + continuation + restOfLine + `|[^"' \t\n]` + restOfLine + `)?`
)

var (
	// ignored matches a blank line or a comment line.
	ignored = regexp.MustCompile(`^[ \t]*(?:#` + restOfLine + `)?(?:\n|$)`)
	// assignment captures the name, and then the value in double quotes, in single quotes or without quotes.
	assignment = regexp.MustCompile(`^` + namePart + `(?:` + quotedValue + `|` + bareValue + `)(?:\n|$)`)
	comment    = regexp.MustCompile(`[ \t]#.*`)
	continued  = regexp.MustCompile(continuation + `[ \t]*`)
	escape     = regexp.MustCompile(continuation + `[ \t]*|\\(?s:.)`)
	escapes    = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\"`, `"`, `\\`, `\`, `\$`, `$`)
)

// unescape resolves the backslash escapes and line continuations of a double-quoted value.
func unescape(doubleQuoted string) string {
	return escape.ReplaceAllStringFunc(doubleQuoted, func(sequence string) string {
		if continued.MatchString(sequence) {
			return " "
		}
		return escapes.Replace(sequence)
	})
}

// ParseParameters parses lines of NAME=value. If a name is repeated, the last value wins. An error gives the number of the bad
// line, but never quotes it.
func ParseParameters(text string) (map[string]string, error) {
	values := map[string]string{}
	line := 1
	text = strings.Join(decode.Lines(text), "\n")
	for text != "" {
		consumed := ignored.FindString(text)
		if consumed == "" {
			match := assignment.FindStringSubmatch(text)
			if match == nil {
				return nil, fmt.Errorf("line %d is not NAME=value, or its quotes do not match", line)
			}
			doubleQuoted := match[2]
			singleQuoted := match[3]
			bare := match[4]
			bare = comment.ReplaceAllString(continued.ReplaceAllString(bare, " "), "")
			consumed = match[0]
			values[match[1]] = unescape(doubleQuoted) + singleQuoted + strings.Trim(bare, " \t")
		}
		text = text[len(consumed):]
		line += strings.Count(consumed, "\n")
	}
	return values, nil
}
