// Package shell reads and writes words as a POSIX shell does.
package shell

import (
	"errors"
	"strings"
)

// Split divides a line into words by a POSIX shell's quotes and backslashes, and expands nothing.
// It reads as Python's shlex.split does, which Go's libraries do not: # starts no comment,
// and inside double quotes a backslash stays unless it precedes another or a quote.
func Split(line string) ([]string, error) {
	var (
		words           []string
		word            strings.Builder
		quote           byte
		inWord, escaped bool
	)
	for _, char := range []byte(line) {
		switch {
		case escaped:
			if quote == '"' && char != '"' && char != '\\' {
				word.WriteByte('\\')
			}
			word.WriteByte(char)
			escaped = false
		case char == '\\' && quote != '\'':
			escaped = true
			inWord = true
		case quote != 0 && char == quote:
			quote = 0
		case quote == 0 && (char == '"' || char == '\''):
			quote = char
			inWord = true
		case quote == 0 && strings.IndexByte(" \t\r\n", char) >= 0:
			if inWord {
				words = append(words, word.String())
			}
			word.Reset()
			inWord = false
		default:
			word.WriteByte(char)
			inWord = true
		}
	}
	switch {
	case quote != 0:
		return nil, errors.New("a quotation is not closed")
	case escaped:
		return nil, errors.New("it ends in a backslash")
	case inWord:
		words = append(words, word.String())
	}
	return words, nil
}
