package pod

import (
	"io"
	"strings"
	"testing"
)

func TestCopyToEndDrainsAfterWriteError(t *testing.T) {
	reader, failing := io.Pipe()
	_ = reader.Close()
	stream := strings.NewReader(strings.Repeat("x", 1<<20))
	copyToEnd(failing, stream)
	if stream.Len() > 0 {
		t.Errorf("%d bytes were left unread", stream.Len())
	}
}
