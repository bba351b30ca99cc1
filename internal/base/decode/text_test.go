package decode

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func toUTF16(text string, order binary.AppendByteOrder) []byte {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

const byteOrderMark = "\uFEFF"

func TestTextDecodesUTF8AndUTF16(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clean := "a:" + rapid.StringMatching(`[^\x00]*(\r?\n😀[^\x00]*)*`).Draw(t, "text")
		marked := byteOrderMark + clean
		encodings := [][]byte{[]byte(clean), []byte(marked), toUTF16(marked, binary.LittleEndian), toUTF16(marked, binary.BigEndian)}
		for _, data := range encodings {
			if got, err := Text(data); err != nil || string(got) != clean {
				t.Fatalf("Text(%q) = %q, %v", data, got, err)
			}
		}
	})
}

func TestTextRejectsOtherEncodings(t *testing.T) {
	for data, want := range map[string]string{
		"a\ncaf\xE9\nb":                 "line 2 is not valid UTF-8",
		"a\x00:\x00":                    "line 1 is not valid UTF-8",
		"\xFF\xFE\x00\x00a\x00\x00\x00": "line 1 is not valid UTF-8",
	} {
		if _, err := Text([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Text(%q) gave %v, want %q", data, err, want)
		}
	}
}

func FuzzTextIsUTF8(f *testing.F) {
	for _, seed := range []string{"", "a\r\n", "\xEF\xBB\xBFa", "\xFF\xFEa\x00", "\xFE\xFF\xD8\x3D\xDE\x00", "\xC3"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, err := Text(data); err == nil && !utf8.Valid(text) {
			t.Errorf("Text(%q) = %q", data, text)
		}
	})
}
