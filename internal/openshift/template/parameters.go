package template

import (
	"fmt"
	"regexp"
	"strings"

	"kubeplay/internal/base/decode"
)

// The dotenv libraries expand $NAME, which alters passwords, and their errors quote the file.
var (
	ignored    = regexp.MustCompile(`^[ \t]*(?:#.*)?(?:\n|$)`)
	assignment = regexp.MustCompile(`^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*` +
		`(?:(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)')[ \t]*(?:#.*)?|([^"' \t\n].*)?)(?:\n|$)`)
	comment = regexp.MustCompile(`[ \t]#.*`)
	escapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\"`, `"`, `\\`, `\`, `\$`, `$`)
)

// ParseParameters reads lines of NAME=value. A name's last value counts.
func ParseParameters(text string) (map[string]string, error) {
	values, line := map[string]string{}, 1
	for text = strings.Join(decode.Lines(text), "\n"); text != ""; {
		read := ignored.FindString(text)
		if read == "" {
			match := assignment.FindStringSubmatch(text)
			if match == nil {
				return nil, fmt.Errorf("line %d is not NAME=value, or its quotes do not match", line)
			}
			doubleQuoted, singleQuoted, bare := match[2], match[3], match[4]
			read, values[match[1]] = match[0], escapes.Replace(doubleQuoted)+singleQuoted+strings.TrimRight(comment.ReplaceAllString(bare, ""), " \t")
		}
		text, line = text[len(read):], line+strings.Count(read, "\n")
	}
	return values, nil
}
