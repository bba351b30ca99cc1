// Package shell reads and writes words as a POSIX shell does.
package shell

import (
	"errors"
	"strings"
)

// Split splits a line into words by a POSIX shell's rules for quotes and backslashes, and expands nothing. Unlike Go's
// libraries, it matches Python's shlex.split: # starts no comment, and inside double quotes a backslash is kept unless it
// precedes another backslash or a quote.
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
