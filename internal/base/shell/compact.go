package shell

import "strings"

// Compact returns a script without its comment lines, empty lines and indenting tabs, so that less has to be sent.
// It does not parse the script, which must therefore have no here-document and no quotation over several lines.
func Compact(script string) string {
	var compact strings.Builder
	for line := range strings.Lines(script) {
		line = strings.TrimLeft(line, "\t")
		if line != "\n" && !strings.HasPrefix(line, "#") {
			compact.WriteString(line)
		}
	}
	return compact.String()
}
