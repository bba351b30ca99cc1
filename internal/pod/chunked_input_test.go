package pod

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestChunkedReader(t *testing.T) {
	for name, c := range map[string]struct {
		input io.Reader
		want  string
		err   error
	}{
		"empty":                {input: strings.NewReader(""), want: "0\n"},
		"several chunks":       {input: strings.NewReader("abc\nde"), want: "4\nabc\n2\nde0\n"},
		"data with the EOF":    {input: iotest.DataErrReader(strings.NewReader("ab")), want: "2\nab0\n"},
		"no end after failure": {input: iotest.TimeoutReader(strings.NewReader("abcdef")), want: "4\nabcd", err: iotest.ErrTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := io.ReadAll(&chunkedReader{from: c.input, chunk: make([]byte, 4)})
			if string(got) != c.want || messageOf(err) != messageOf(c.err) {
				t.Errorf("got %q, %v; want %q, %v", got, err, c.want, c.err)
			}
		})
	}
}
