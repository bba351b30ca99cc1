package manifest

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"

	"kubeplay/internal/textfile"
)

// maxSearch bounds the text that is parsed again to find a fault's line.
const maxSearch = 2 << 20

var libraryPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// locateSyntaxError finds the line at fault. The library names the line where the enclosing block starts, or
// none, so this looks for the shortest run of lines that fails in the same way as the whole.
// The parser read past lastGoodLine, where a document starts, and stopped by the offset consumed.
func locateSyntaxError(text []byte, lastGoodLine, consumed int, cause error) *remark {
	ends := lineEnds(text, consumed)
	first := min(lastGoodLine, len(ends)) - 1
	start := 0
	if first > 0 {
		start = ends[first-1]
	}
	line := len(ends)
	if consumed-start <= maxSearch {
		whole := syntaxError(text[start:ends[len(ends)-1]])
		if problem(whole) == problem(cause.Error()) {
			line = first + 1 + sort.Search(len(ends)-first-1, func(i int) bool {
				return syntaxError(text[start:ends[first+i]]) == whole
			})
		}
	}
	return &remark{documentAt(text[:ends[line-1]]), line, "invalid YAML: " + problem(cause.Error()) + textfile.Hint(text[:ends[line-1]])}
}

// lineEnds gives the offset after each line, up to the line that holds the offset limit.
func lineEnds(text []byte, limit int) []int {
	var ends []int
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		ends = append(ends, end)
		if end >= limit {
			break
		}
	}
	return ends
}

func syntaxError(text []byte) string {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		err := decoder.Decode(new(yaml.Node))
		if errors.Is(err, io.EOF) {
			return ""
		}
		if err != nil {
			return err.Error()
		}
	}
}

// problem words the library's message. Only the one about anchors quotes the input, which may be a password.
func problem(message string) string {
	message = libraryPrefix.ReplaceAllString(message, "")
	switch {
	case strings.HasPrefix(message, "unknown anchor"):
		return "an alias names no anchor; quote a value that starts with '*'"
	case strings.HasPrefix(message, "exceeded max depth"):
		return errTooDeep.Error()
	case message == "found character that cannot start any token":
		return message + "; indent with spaces, and quote a value that starts with '@', '%' or '`'"
	}
	return message
}

// documentAt gives the number of the document that the last line of text belongs to.
func documentAt(text []byte) int {
	number := 0
	for line := range bytes.Lines(text) {
		rest, marked := bytes.CutPrefix(line, []byte("---"))
		content := bytes.TrimSpace(line)
		switch {
		case marked && (len(rest) == 0 || bytes.ContainsAny(rest[:1], " \t\n")):
			number++
		case number == 0 && len(content) > 0 && content[0] != '#' && content[0] != '%':
			number = 1
		}
	}
	return max(number, 1)
}
