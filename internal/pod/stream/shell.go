package stream

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"kubeplay/internal/base/shell"
	"kubeplay/internal/pod"
)

// MaxInput is the size in bytes of the longest request for the shell. It reads one byte at a time, so for more an exec is quicker.
const MaxInput = 48 << 10

// readLoop evaluates each line of stdin. A request is one line, in which $1 stands for a line feed.
// An empty line comes before each request, and ends the watcher of the previous command.
const readLoop = "set -- '\n'; while IFS= read -r kubeplay_line; do eval \"$kubeplay_line\"; done"

//go:embed shell.sh
var shellFunctions string

// shellProgram returns shell.sh as a request for readLoop.
var shellProgram = sync.OnceValue(func() string { return "eval " + quoteOnOneLine(shell.Compact(shellFunctions)) })

// Shell is a pod.Runner that runs commands over a stream to a shell. A command's Stdin is read to its end before the command starts.
// A command gets an exec of its own if it is too long, or if the container can't keep a stream.
type Shell struct {
	Target
	// Argv returns the command line that runs a script in the container's shell.
	Argv func(script string) []string
}

// Exec implements pod.Runner.
func (sh Shell) Exec(ctx context.Context, command pod.Command) (exitCode int, err error) {
	var input []byte
	if command.Stdin != nil {
		input, err = io.ReadAll(command.Stdin)
		if err != nil {
			return 0, err
		}
		command.Stdin = bytes.NewReader(input)
	}
	words, fits := encodeCommand(command.Argv, input)
	if !fits {
		return sh.Container.Exec(ctx, command)
	}
	run := func(marker string) []byte { return fmt.Appendf(nil, "\nkubeplay_run %s %s\n", marker, words) }
	f := sh.farEnd()
	s := sh.acquire(ctx, f)
	if s == nil {
		return sh.Container.Exec(ctx, command)
	}
	status, err := s.run(ctx, run, command.Stdout, command.Stderr)
	if err != nil {
		return 0, err
	}
	sh.release(f, s)
	return parseExitCode(sh.Container, status)
}

// farEnd returns the shell as the far end of a stream.
func (sh Shell) farEnd() farEnd {
	ping := func(marker string) []byte { return fmt.Appendf(nil, "\nkubeplay_ping %s\n", marker) }
	program := func() string { return "kubeplay_directory=" + quoteOnOneLine(sh.Directory) + "; " + shellProgram() }
	return farEnd{argv: sh.Argv(readLoop), program: program, ping: ping}
}

// parseExitCode returns the exit code in a command's status. There is none if the command has killed the process that waited for it.
func parseExitCode(c pod.Container, status string) (int, error) {
	code, err := strconv.Atoi(status)
	if err != nil {
		return 0, fmt.Errorf("Failed to execute on %s: %w", c, pod.ErrLost)
	}
	return code, nil
}

// encodeCommand returns the arguments of kubeplay_run for a command, and whether a request can carry them.
func encodeCommand(argv []string, input []byte) (words string, fits bool) {
	if len(input) > MaxInput {
		return "", false
	}
	words = "'" + printfFormat(input) + "' " + quoteOnOneLine(argv...)
	return words, len(words) <= MaxInput && !strings.ContainsRune(words, 0)
}

// quoteOnOneLine returns its arguments as words of a request.
func quoteOnOneLine(words ...string) string {
	return strings.ReplaceAll(shell.Join(words), "\n", `'"$1"'`)
}

// printfFormat returns the format with which printf prints exactly these bytes. It can stand between single quotes.
func printfFormat(data []byte) string {
	var format strings.Builder
	for i, b := range data {
		isSpecial := b == '\'' || b == '\\' || b == '%' || b == '-' && i == 0
		if b < ' ' || b > '~' || isSpecial {
			fmt.Fprintf(&format, `\%03o`, b)
		} else {
			format.WriteByte(b)
		}
	}
	return format.String()
}
