// Package transfer copies files and directories into and out of containers. Every copy is streamed and verified,
// and replaces the old file only when the new one is whole.
package transfer

import (
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io"
	"strings"

	"kubeplay/internal/base/parallel"
	"kubeplay/internal/base/shell"
	"kubeplay/internal/pod"
)

//go:embed scripts/*.sh
var scripts embed.FS

// script is one run of a file of scripts/ in a container. Paths are arguments or data, and never part of its text.
type script struct {
	name   string
	args   []string
	stdin  io.Reader
	stdout io.Writer
	// stderr, unless nil, gets all that the script writes there.
	stderr io.Writer
	// watchesStdin is set for a script that stops when its stdin ends, which is how it learns of a closed connection.
	// Its stdin stays open after the last byte.
	watchesStdin bool
}

// exitError is a script's failure, with the end of its stderr.
type exitError struct {
	code   int
	stderr string
}

func (e *exitError) Error() string {
	return cmp.Or(e.stderr, fmt.Sprintf("the shell ended with status %d", e.code))
}

// run runs the script in the container, and returns the end of its stderr. A non-zero exit status is an *exitError.
func (s script) run(ctx context.Context, c pod.Container) (string, error) {
	text, err := s.text()
	if err != nil {
		return "", err
	}
	if s.watchesStdin {
		idle, idleWriter := io.Pipe()
		defer idleWriter.Close()
		s.stdin = io.MultiReader(cmp.Or[io.Reader](s.stdin, strings.NewReader("")), idle)
	}
	var stderr tailWriter
	code, err := execUnlessStalled(ctx, c, pod.Command{
		Argv: append([]string{"sh", "-c", text, "sh"}, s.args...), Stdin: s.stdin, Stdout: s.stdout,
		Stderr: io.MultiWriter(&stderr, cmp.Or(s.stderr, io.Discard)),
	})
	message := strings.TrimSpace(strings.ToValidUTF8(string(stderr), "\uFFFD"))
	var noShell *pod.NoCommandError
	switch {
	case errors.As(err, &noShell):
		return "", fmt.Errorf("a copy needs sh and cat in the image: %w", err)
	case err != nil && message != "":
		return "", fmt.Errorf("%s: %w", message, err)
	case err != nil:
		return "", err
	case code != 0:
		return "", &exitError{code: code, stderr: message}
	}
	return message, nil
}

// text returns the script's source, after the functions that it needs. It is kept short, since a command travels in the URL,
// whose length proxies limit, or over a stream, which a shell reads one byte at a time.
func (s script) text() (string, error) {
	names := []string{"common", s.name}
	if s.watchesStdin {
		names = []string{"common", "watching", s.name}
	}
	var text strings.Builder
	for _, name := range names {
		source, err := scripts.ReadFile("scripts/" + name + ".sh")
		if err != nil {
			return "", err
		}
		text.WriteString(shell.Compact(string(source)))
	}
	return text.String(), nil
}

// runPipeline runs write and read concurrently, joined by a pipe, and returns read's error.
// An error from write reaches read in place of io.EOF.
func runPipeline(write func(io.Writer) error, read func(io.Reader) error) (err error) {
	reader, writer := io.Pipe()
	parallel.All(
		func() {
			defer writer.Close()
			writer.CloseWithError(write(writer))
		},
		func() {
			defer reader.Close()
			err = read(reader)
		},
	)
	return err
}

// tailWriter keeps the last bytes that were written to it.
type tailWriter []byte

func (t *tailWriter) Write(data []byte) (int, error) {
	const limit = 1024
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-limit):]
	return len(data), nil
}

// operand prefixes a relative path with "./", so that it is not read as a flag, or looked up in CDPATH.
func operand(path string) string {
	if strings.HasPrefix(path, "/") {
		return path
	}
	return "./" + path
}

// parentPath returns the directory of a path, as an operand. Unlike path.Dir it does not clean the path, since "link/.." is not ".".
func parentPath(path string) string {
	path = operand(path)
	return cmp.Or(path[:strings.LastIndexByte(path, '/')], "/")
}

// childPath joins a directory and a name. Like parentPath, it does not clean the result.
func childPath(dir, name string) string {
	if name == "." {
		return dir
	}
	return strings.TrimRight(dir, "/") + "/" + name
}

// escape encodes control characters and backslashes in octal, so that a path fits on one line. The scripts' decode reverses it.
func escape(path string) string {
	var line strings.Builder
	for _, b := range []byte(path) {
		if b < ' ' || b == '\\' {
			fmt.Fprintf(&line, `\0%03o`, b)
		} else {
			line.WriteByte(b)
		}
	}
	return line.String()
}

// pathLines returns a script's stdin for these paths: one escaped path a line, and then an empty line.
func pathLines(paths []string) io.Reader {
	var lines strings.Builder
	for _, path := range paths {
		lines.WriteString(escape(operand(path)) + "\n")
	}
	return strings.NewReader(lines.String() + "\n")
}

// stagePrefix starts the name of every temporary file and directory.
const stagePrefix = ".kubeplay-"

// stageName returns a random name for a file or directory that holds a copy until it is complete.
func stageName() string { return stagePrefix + rand.Text() }
