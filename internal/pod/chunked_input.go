package pod

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// unchunkScript decodes what a chunkedReader sends, pipes it to the command in "$@", and closes the pipe after the last chunk.
// The decoder runs in the background, so that the shell exits when the command does.
const unchunkScript = `dd iflag=fullblock count=0 </dev/null 2>/dev/null || {
	echo "this server takes a command's input only over SPDY, which did not get through, or in an image with dd" >&2
	exit 126
}
exec 3<&0
{ while read -r size && [ "$size" -gt 0 ]; do dd bs="$size" count=1 iflag=fullblock || exit; done <&3 2>/dev/null & } | exec "$@" 3<&-`

// withChunkedInput wraps a command so that the end of its input is sent in band, for a protocol that cannot close stdin.
func withChunkedInput(command Command) Command {
	command.Argv = append([]string{"/bin/sh", "-c", unchunkScript, "sh"}, command.Argv...)
	command.Stdin = &chunkedReader{from: command.Stdin, chunk: make([]byte, 256<<10)}
	return command
}

// chunkedReader encodes an input as chunks. A line with its size comes before each chunk, and a size of 0 follows the last.
type chunkedReader struct {
	from    io.Reader
	chunk   []byte
	encoded bytes.Buffer
	ended   bool
}

// Read returns encoded bytes, and encodes the next chunk when there are none left.
func (c *chunkedReader) Read(buffer []byte) (int, error) {
	for c.encoded.Len() == 0 && !c.ended {
		count, err := c.from.Read(c.chunk)
		if count > 0 {
			fmt.Fprintf(&c.encoded, "%d\n%s", count, c.chunk[:count])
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
