package textfile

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

func TestEveryEncodingGivesTheCleanText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clean := "a:" + rapid.StringMatching(`[^\r]*(\n😀[^\r]*)*`).Draw(t, "text")
		for _, lineEnd := range []string{"\n", "\r\n"} {
			for _, mark := range []string{"", byteOrderMark} {
				text := mark + strings.ReplaceAll(clean, "\n", lineEnd)
				for _, data := range [][]byte{[]byte(text), toUTF16(text, binary.LittleEndian), toUTF16(text, binary.BigEndian)} {
					if got, err := Decode(data); err != nil || string(got) != clean {
						t.Fatalf("Decode(%q) = %q, %v", data, got, err)
					}
				}
			}
		}
	})
}

func TestDamagedTextIsRefusedWithItsLine(t *testing.T) {
	for data, want := range map[string]string{
		"a\ncaf\xE9\nb":             "line 2 is not valid UTF-8",
		"\xFF\xFEa\x00\n\x00b":      "line 2 is not valid UTF-16",
		"\xFF\xFE\x00\xD8a\x00":     "line 1 is not valid UTF-16",
		"\xFF\xFEa\x00\x00\xD8":     "line 1 is not valid UTF-16",
		"\xFF\xFE\x00\x00a\x00\x00": "UTF-32",
	} {
		if _, err := Decode([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Decode(%q) gave %v, want %q", data, err, want)
		}
	}
}

func FuzzDecodeGivesUTF8(f *testing.F) {
	for _, seed := range []string{"", "a\r\n", "\xEF\xBB\xBFa", "\xFF\xFEa\x00", "\xFE\xFF\xD8\x3D\xDE\x00", "\xC3"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, err := Decode(data); err == nil && (!utf8.Valid(text) || strings.HasPrefix(string(text), byteOrderMark)) {
			t.Errorf("Decode(%q) = %q", data, text)
		}
	})
}
