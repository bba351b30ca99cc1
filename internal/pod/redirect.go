package pod

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"math"
)

// maxUnreadInput is how many bytes of input a command may safely leave unread. Past a pipe's capacity,
// containerd may wait for ever to deliver the rest, and never report the command's end.
const maxUnreadInput = 32 << 10

// supervisorScript runs a command, prints the marker in $1, and drains the rest of the input.
const supervisorScript = `(shift; exec "$@"); code=$?; echo "$1"; cat >/dev/null 2>&1; exit $code`

var errNoMarker = errors.New("the server reported success, but the output stopped before the command's end")

// Input is a command's input. It is an io.ReaderAt so that each pod, and each attempt, can read it from the start.
type Input interface {
	io.ReaderAt
	Size() int64
}

// Redirected is a user's command with its standard streams. It may read its input slowly, or only in part.
type Redirected struct {
	Argv []string
	// Stdin is nil for no input.
	Stdin          Input
	Stdout, Stderr io.Writer
	// Verify asks for proof from the node that the command ended. Over a WebSocket, an API server that loses its
	// connection to the node reports success: https://github.com/kubernetes/kubernetes/issues/124571.
	// The proof is the runtime's own status over SPDY, or a shell's marker. If neither is available, the command runs unverified.
	Verify bool
}

// ExecRedirected runs the command once, as Exec does. With a large input, or to verify the command's end without SPDY,
// it runs the command under supervisorScript if the image has a shell. Each fallback is tried only if the command has not started.
func (c Container) ExecRedirected(ctx context.Context, r Redirected) (exitCode int, err error) {
	large := r.Stdin != nil && r.Stdin.Size() > maxUnreadInput
	// A runtime may miss the end of an input that has no bytes, and the command then waits for ever (as in moby/moby#37870).
	if r.Stdin != nil && isEmpty(r.Stdin) {
		r.Stdin = nil
	}
	command := func(onlySPDY bool) Command {
		command := Command{Argv: r.Argv, Stdout: r.Stdout, Stderr: r.Stderr, onlySPDY: onlySPDY, mayBlock: large}
		if r.Stdin != nil {
			command.Stdin = io.NewSectionReader(r.Stdin, 0, math.MaxInt64) // A file in /proc has content, and no size.
		}
		return command
	}
	if err := checkArgv(r.Argv); err != nil {
		return 0, err
	}
	if r.Verify && !large {
		exitCode, err = c.Exec(ctx, command(true))
		if _, rejected := errors.AsType[notStartedError](err); !rejected {
			return exitCode, err
		}
	}
	if r.Verify || large {
		exitCode, err = c.execSupervised(ctx, command(false))
		if _, noShell := errors.AsType[*NoCommandError](err); !noShell {
			return exitCode, err
		}
	}
	if r.Verify && large {
		exitCode, err = c.Exec(ctx, command(true))
		if _, rejected := errors.AsType[notStartedError](err); !rejected {
			return exitCode, err
		}
	}
	return c.Exec(ctx, command(false))
}

// isEmpty reports whether an input has no bytes. Its size can't tell, since a file in /proc has none.
func isEmpty(input Input) bool {
	count, err := input.ReadAt(make([]byte, 1), 0)
	return count == 0 && errors.Is(err, io.EOF)
}

// execSupervised runs the command under supervisorScript, which marks the command's end in its output.
// No more input is sent after the marker, and a success without the marker counts as a lost connection.
func (c Container) execSupervised(ctx context.Context, command Command) (exitCode int, err error) {
	marker := rand.Text()
	stdout := cmp.Or(command.Stdout, io.Discard)
	end := SplitAtMarker(marker+"\n", stdout, stdout)
	command.Argv = append([]string{"/bin/sh", "-c", supervisorScript, "sh", marker}, command.Argv...)
	command.Stdout = end
	if command.Stdin != nil {
		command.Stdin = untilMarkerReader{input: command.Stdin, end: end}
	}
	exitCode, err = c.Exec(ctx, command)
	err = cmp.Or(err, end.Flush())
	if err == nil && exitCode == 0 && !end.seen.Load() {
		return 0, c.execError(lostError(errNoMarker))
	}
	return exitCode, err
}
