package pod

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"
)

// MaxOutput bounds a log, and each output of a command, that is kept in memory for a result.
const MaxOutput = 128 << 20

// ErrTooMuchOutput reports output past a Capture's limit.
var ErrTooMuchOutput = errors.New("the command's output passed the limit")

const largestPiece = 1 << 20

// Capture keeps a command's output, and ends the stream when there is too much of it.
type Capture struct {
	// Limit is MaxOutput if zero.
	Limit int
	// Pieces spare the copies that one growing buffer would leave behind.
	pieces [][]byte
	size   int
}

func (c *Capture) Write(data []byte) (int, error) {
	if limit := cmp.Or(c.Limit, MaxOutput); c.size+len(data) > limit {
		c.pieces = nil
		c.size = 0
		return 0, fmt.Errorf("%w of %s; write it to a file in the pod, and fetch that with k8s_cp", ErrTooMuchOutput, sizeOf(limit))
	}
	if len(c.pieces) == 0 || len(c.pieces[len(c.pieces)-1]) >= largestPiece {
		c.pieces = append(c.pieces, make([]byte, 0, min(c.size, largestPiece+2*frameSize)))
	}
	last := &c.pieces[len(c.pieces)-1]
	*last = append(*last, data...)
	c.size = c.size + len(data)
	return len(data), nil
}

// Bytes returns what was kept.
func (c *Capture) Bytes() []byte { return bytes.Join(c.pieces, nil) }

// Take returns what was kept, and empties the Capture.
func (c *Capture) Take() string {
	var text strings.Builder
	text.Grow(c.size)
	for _, piece := range c.pieces {
		text.Write(piece)
	}
	// Otherwise the collector, having seen both copies alive, would let the heap grow to four times the output.
	c.pieces = nil
	c.size = 0
	if text.Len() > 16*largestPiece {
		runtime.GC()
	}
	return text.String()
}

func sizeOf(bytes int) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d KiB", bytes>>10)
}
