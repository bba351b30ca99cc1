// Package textfile reads a text file within the limits, and undoes what editors and shells add to it.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// Decode returns data as UTF-8 with no byte order mark and with LF line ends. It reads UTF-8 and UTF-16.
// Damaged text is refused, not repaired, since a replaced character would change a value unseen.
// The result may share memory with data.
func Decode(data []byte) ([]byte, error) {
	if bytes.HasPrefix(data, []byte("\xFF\xFE\x00\x00")) || bytes.HasPrefix(data, []byte("\x00\x00\xFE\xFF")) {
		return nil, errors.New("the text is UTF-32; save it as UTF-8")
	}
	if order := utf16Order(data); order != nil {
		var err error
		if data, err = fromUTF16(data, order); err != nil {
			return nil, err
		}
	}
	if !utf8.Valid(data) {
		return nil, fmt.Errorf("line %d is not valid UTF-8; save the text as UTF-8", firstInvalidLine(data))
	}
	data = bytes.TrimLeft(data, byteOrderMark)
	switch {
	case !bytes.Contains(data, []byte("\r")):
		return data, nil
	case !bytes.Contains(data, []byte("\n")):
		return bytes.ReplaceAll(data, []byte("\r"), []byte("\n")), nil
	}
	// CRLF that is converted again gains a CR. Within a line, a CR is part of a value.
	text := make([]byte, 0, len(data))
	for line := range bytes.Lines(data) {
		line, ended := bytes.CutSuffix(line, []byte("\n"))
		if text = append(text, bytes.TrimRight(line, "\r")...); ended {
			text = append(text, '\n')
		}
	}
	return text, nil
}

// utf16Order knows UTF-16 by its mark or, as YAML does, by the zero byte of a leading ASCII character.
func utf16Order(data []byte) binary.ByteOrder {
	if len(data) < 2 {
		return nil
	}
	switch first, second := data[0], data[1]; {
	case first == 0xFF && second == 0xFE, first != 0 && second == 0:
		return binary.LittleEndian
	case first == 0xFE && second == 0xFF, first == 0 && second != 0:
		return binary.BigEndian
	}
	return nil
}

func fromUTF16(data []byte, order binary.ByteOrder) ([]byte, error) {
	text := make([]byte, 0, len(data)/2)
	for len(data) >= 2 {
		char, width := rune(order.Uint16(data)), 2
		if utf16.IsSurrogate(char) {
			if len(data) < 4 {
				break
			}
			char, width = utf16.DecodeRune(char, rune(order.Uint16(data[2:]))), 4
			if char == utf8.RuneError {
				break
			}
		}
		text, data = utf8.AppendRune(text, char), data[width:]
	}
	if len(data) > 0 {
		return nil, fmt.Errorf("line %d is not valid UTF-16; save the text as UTF-8", bytes.Count(text, []byte("\n"))+1)
	}
	return text, nil
}

func firstInvalidLine(data []byte) int {
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) {
			break
		}
	}
	return number
}

// maxHinted bounds the search, so that a huge file is still refused quickly.
const maxHinted = 1 << 20

var unseen = regexp.MustCompile(`(?m)^ *(?:(\t)[ \t]*[^\s#]|\x{A0})|[:-]\x{A0}`)

// Hint names a character that an editor shows as a space and YAML does not take for one, to end a message on bad syntax.
func Hint(text []byte) string {
	found := unseen.FindSubmatchIndex(text[:min(len(text), maxHinted)])
	if found == nil {
		return ""
	}
	line := bytes.Count(text[:found[0]], []byte("\n")) + 1
	if found[2] >= 0 {
		return fmt.Sprintf(" (line %d is indented with a tab)", line)
	}
	return fmt.Sprintf(" (line %d has a no-break space)", line)
}
