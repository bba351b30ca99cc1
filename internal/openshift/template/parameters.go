package template

import (
	"fmt"
	"regexp"
	"strings"

	"kubeplay/internal/base/decode"
)

// The dotenv libraries expand $NAME, which alters passwords, and their errors quote the file.
var (
	ignored    = regexp.MustCompile(`^[ \t]*(?:#` + restOfLine + `)?(?:\n|$)`)
	assignment = regexp.MustCompile(`^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*` +
		`(?:(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)')[ \t]*(?:#.*)?|(` + continuation + restOfLine + `|[^"' \t\n]` + restOfLine + `)?)(?:\n|$)`)
	comment   = regexp.MustCompile(`[ \t]#.*`)
	continued = regexp.MustCompile(continuation + `[ \t]*`)
	escape    = regexp.MustCompile(continuation + `[ \t]*|\\(?s:.)`)
	escapes   = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\"`, `"`, `\\`, `\`, `\$`, `$`)
)

const (
	// continuation is a backslash that ends a line. It stands for one space, with the indentation that follows.
	continuation = `\\[ \t]*\n`
	restOfLine   = `(?:` + continuation + `|.)*`
)

func unescape(doubleQuoted string) string {
	return escape.ReplaceAllStringFunc(doubleQuoted, func(sequence string) string {
		if continued.MatchString(sequence) {
			return " "
		}
		return escapes.Replace(sequence)
	})
}

// ParseParameters reads lines of NAME=value. A name's last value counts.
func ParseParameters(text string) (map[string]string, error) {
	values := map[string]string{}
	line := 1
	for text = strings.Join(decode.Lines(text), "\n"); text != ""; {
		read := ignored.FindString(text)
		if read == "" {
			match := assignment.FindStringSubmatch(text)
			if match == nil {
				return nil, fmt.Errorf("line %d is not NAME=value, or its quotes do not match", line)
			}
			doubleQuoted := match[2]
			singleQuoted := match[3]
			bare := match[4]
			bare = comment.ReplaceAllString(continued.ReplaceAllString(bare, " "), "")
			read = match[0]
			values[match[1]] = unescape(doubleQuoted) + singleQuoted + strings.Trim(bare, " \t")
		}
		text = text[len(read):]
		line = line + strings.Count(read, "\n")
	}
	return values, nil
}
