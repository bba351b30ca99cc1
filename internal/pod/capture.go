package pod

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"
)

// MaxOutput is the most bytes of a log, or of each output of a command, that are kept in memory for a result.
const MaxOutput = 128 << 20

// ErrTooMuchOutput reports output past a Capture's limit.
var ErrTooMuchOutput = errors.New("the command's output passed the limit")

// maxChunkSize is the size at which a Capture starts a new chunk.
const maxChunkSize = 1 << 20

// Capture is a writer that keeps a command's output in memory, up to a limit.
type Capture struct {
	// Limit is MaxOutput if zero.
	Limit int
	// chunks holds the output. One growing buffer would leave its old copies behind as garbage.
	chunks [][]byte
	size   int
}

// Write appends data. Past the limit it discards all output and returns ErrTooMuchOutput, which ends the command's stream.
func (c *Capture) Write(data []byte) (int, error) {
	if limit := cmp.Or(c.Limit, MaxOutput); c.size+len(data) > limit {
		c.chunks = nil
		c.size = 0
		return 0, fmt.Errorf("%w of %s; write it to a file in the pod, and fetch that with k8s_cp", ErrTooMuchOutput, formatSize(limit))
	}
	if len(c.chunks) == 0 || len(c.chunks[len(c.chunks)-1]) >= maxChunkSize {
		c.chunks = append(c.chunks, make([]byte, 0, min(c.size, maxChunkSize+2*frameSize)))
	}
	last := &c.chunks[len(c.chunks)-1]
	*last = append(*last, data...)
	c.size += len(data)
	return len(data), nil
}

// Bytes returns a copy of the output so far.
func (c *Capture) Bytes() []byte { return bytes.Join(c.chunks, nil) }

// Take returns the output so far, and empties the Capture.
func (c *Capture) Take() string {
	var text strings.Builder
	text.Grow(c.size)
	for _, chunk := range c.chunks {
		text.Write(chunk)
	}
	c.chunks = nil
	c.size = 0
	// Collect the chunks now. A collection that saw both copies alive would let the heap grow to four times the output.
	if text.Len() > 16*maxChunkSize {
		runtime.GC()
	}
	return text.String()
}

// formatSize formats a count of bytes as MiB if that is exact, and otherwise as KiB.
func formatSize(bytes int) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d KiB", bytes>>10)
}
