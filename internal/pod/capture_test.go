package pod

import (
	"errors"
	"strings"
	"testing"
)

func TestCaptureDefaultLimit(t *testing.T) {
	var capture Capture
	if _, err := capture.Write(make([]byte, MaxOutput+1)); err == nil || !strings.Contains(err.Error(), "128 MiB") {
		t.Errorf("want the limit named, got %v", err)
	}
}

func TestCaptureJoinsChunksUpToItsLimit(t *testing.T) {
	capture := Capture{Limit: 3 * maxChunkSize}
	var want strings.Builder
	for _, letter := range []string{"a", "b", "c"} {
		part := strings.Repeat(letter, maxChunkSize)
		want.WriteString(part)
		if _, err := capture.Write([]byte(part)); err != nil {
			t.Fatal(err)
		}
	}
	if string(capture.Bytes()) != want.String() {
		t.Error("the output differs from what was written")
	}
	if _, err := capture.Write([]byte("d")); !errors.Is(err, ErrTooMuchOutput) || capture.Take() != "" {
		t.Errorf("want ErrTooMuchOutput and an empty Capture, got %v", err)
	}
}
