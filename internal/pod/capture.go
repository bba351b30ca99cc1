package pod

import (
	"bytes"
	"fmt"
)

// MaxOutput bounds a log, and each output of a command, that is kept in memory for a result.
const MaxOutput = 128 << 20

// ErrTooMuchOutput reports output past MaxOutput.
var ErrTooMuchOutput = fmt.Errorf("the command's output passed the limit of %d MiB; write it to a file in the pod, and fetch that with k8s_cp", MaxOutput>>20)

// Capture keeps a command's output, and ends the stream when there is too much of it.
type Capture struct{ kept bytes.Buffer }

func (c *Capture) Write(data []byte) (int, error) {
	if c.kept.Len()+len(data) > MaxOutput {
		c.kept = bytes.Buffer{}
		return 0, ErrTooMuchOutput
	}
	return c.kept.Write(data)
}

// Bytes returns what was kept.
func (c *Capture) Bytes() []byte { return c.kept.Bytes() }
