package pod

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// unchunk gives a command the input that chunks encodes, and ends it. The reader runs in the background, so that the
// shell ends with the command.
const unchunk = `dd iflag=fullblock count=0 </dev/null 2>/dev/null || {
	echo "this server takes a command's input only over SPDY, which did not get through, or in an image with dd" >&2
	exit 126
}
exec 3<&0
{ while read -r size && [ "$size" -gt 0 ]; do dd bs="$size" count=1 iflag=fullblock || exit; done <&3 2>/dev/null & } | exec "$@" 3<&-`

// withChunkedInput is for a protocol that cannot end a command's input.
func withChunkedInput(command Command) Command {
	command.Argv = append([]string{"/bin/sh", "-c", unchunk, "sh"}, command.Argv...)
	command.Stdin = &chunks{from: command.Stdin, part: make([]byte, 256<<10)}
	return command
}

// chunks puts a line with its size before each part of an input, and a size of 0 after the last.
type chunks struct {
	from    io.Reader
	part    []byte
	encoded bytes.Buffer
	ended   bool
}

func (c *chunks) Read(buffer []byte) (int, error) {
	for c.encoded.Len() == 0 && !c.ended {
		count, err := c.from.Read(c.part)
		if count > 0 {
			fmt.Fprintf(&c.encoded, "%d\n%s", count, c.part[:count])
		}
		c.ended = errors.Is(err, io.EOF)
		if c.ended {
			c.encoded.WriteString("0\n")
		} else if err != nil {
			return 0, err
		}
	}
	return c.encoded.Read(buffer)
}
