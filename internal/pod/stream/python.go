package stream

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"

	"kubeplay/internal/base/shell"
)

// bootstrap is the program that reads the rest from the first line of stdin. It takes the working directory off the path first,
// as Ansible's modules do, so that a file there can't stand in for a library.
const bootstrap = "import sys; sys.path[:] = filter(None, sys.path); exec(eval(sys.stdin.buffer.readline()))"

// declined is the status of a module that the resident Python has not run. It exits after that.
const declined = "declined"

//go:embed resident.py
var residentSource string

// residentProgram returns resident.py as the line that bootstrap reads.
var residentProgram = sync.OnceValue(func() string { return strconv.QuoteToASCII(residentSource) + "\n" })

// zipPrefixes are what comes before the archive of a module and its libraries, in the payloads of the known versions of Ansible.
// Each starts a line. No argument of the module can imitate that, since the arguments are one line.
var zipPrefixes = []string{"\n    ZIPDATA = \"\"\"", "\n    ZIPDATA = '", "\nzip_data='"}

// Python runs Ansible's modules in forks of a Python that stays in the container, and has their common libraries loaded.
type Python struct {
	// Shell is the container's shell. The Python takes over its stream if that is idle.
	Shell Shell
	// Argv returns the command line that runs the container's Python. arguments is text for a shell.
	Argv func(arguments string) []string
}

// RunModule runs a module's payload, as Python does when it gets one on stdin.
// If ran is false, the module was not started, and the caller must run it in the plain way.
func (p Python) RunModule(ctx context.Context, payload []byte, stdout, stderr io.Writer) (exitCode int, ran bool, err error) {
	before, archive, after, recognised := cutAtArchive(payload)
	if !recognised {
		return 0, false, nil
	}
	f := farEnd{
		argv:     p.Argv("-c " + shell.Quote(bootstrap) + " " + shell.Quote(p.Shell.Directory)),
		program:  residentProgram,
		ping:     func(marker string) []byte { return []byte(marker + "\n") },
		launcher: &p.Shell,
	}
	t := p.Shell.Target
	s := t.acquire(ctx, f)
	if s == nil {
		return 0, false, nil
	}
	slot, alreadySent := s.archives.slotFor(archive)
	if alreadySent {
		archive = nil
	}
	run := func(marker string) []byte {
		header := fmt.Appendf(nil, "%s %d %d %d %d\n", marker, slot, len(before), len(archive), len(after))
		return slices.Concat(header, before, archive, after)
	}
	status, err := s.run(ctx, run, stdout, stderr)
	if err != nil {
		return 0, true, err
	}
	if status == declined {
		go s.close()
		// A Python that has run a module before declines only because it is out of date, and a new one will not.
		if !s.used {
			t.Pool.markUnavailable(t.keyOf(f))
		}
		return 0, false, nil
	}
	t.release(f, s)
	exitCode, err = parseExitCode(t.Container, status)
	return exitCode, true, err
}

// cutAtArchive splits a module's payload around the base64 of its archive. It returns false if the payload has no known layout.
func cutAtArchive(payload []byte) (before, archive, after []byte, found bool) {
	if !bytes.Contains(payload, []byte("\n_ANSIBALLZ_WRAPPER = True")) {
		return nil, nil, nil, false
	}
	for _, prefix := range zipPrefixes {
		_, rest, found := bytes.Cut(payload, []byte(prefix))
		if length := bytes.IndexByte(rest, prefix[len(prefix)-1]); found && length > 0 {
			return payload[:len(payload)-len(rest)], rest[:length], rest[length:], true
		}
	}
	return nil, nil, nil, false
}
