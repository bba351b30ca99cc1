package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"

	"kubeplay/internal/base/child"
)

// timeLimit bounds the elapsed time of a rendering, including its lookups.
const timeLimit = 10 * time.Minute

// Lookup implements Helm's template function `lookup`.
type Lookup func(apiVersion, kind, namespace, name string) (map[string]any, error)

// FindNothing is the Lookup of a rendering that has no cluster.
func FindNothing(_, _, _, _ string) (map[string]any, error) { return map[string]any{}, nil }

// Run renders the chart in a child process, whose lookups it passes to lookup. A separate process is needed because
// a template cannot be cancelled, and a stack overflow cannot be recovered from.
func (j Job) Run(ctx context.Context, lookup Lookup) (Output, error) {
	self, err := child.Self()
	if err != nil {
		return Output{}, err
	}
	stdin, toChild, err := os.Pipe()
	if err != nil {
		return Output{}, err
	}
	defer stdin.Close()
	defer toChild.Close()
	fromChild, lookups, err := os.Pipe()
	if err != nil {
		return Output{}, err
	}
	defer fromChild.Close()
	defer lookups.Close()

	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("it did not end within %s", timeLimit))
	defer cancel()
	go j.serveChild(toChild, fromChild, lookup)
	exited, err := child.Command{Path: self, Arguments: []string{Subcommand}, Stdin: stdin, Files: []*os.File{lookups}}.Run(ctx)
	if err := childError(exited, err); err != nil {
		return Output{}, fmt.Errorf("the chart could not be rendered: %w", err)
	}
	var result struct {
		Output

		Error string
	}
	if err := json.Unmarshal([]byte(exited.Stdout), &result); err != nil {
		return Output{}, fmt.Errorf("the rendered chart cannot be read: %w", err)
	}
	if result.Error != "" {
		return Output{}, errors.New(result.Error)
	}
	return result.Output, nil
}

// serveChild sends the job to the child, and then responds to its lookups until the pipes are closed.
func (j Job) serveChild(toChild io.WriteCloser, fromChild io.Reader, lookup Lookup) {
	defer toChild.Close()
	encoder := cbor.NewEncoder(toChild)
	decoder := newDecoder(fromChild)
	if encoder.Encode(j) != nil {
		return
	}
	for {
		var request lookupRequest
		if decoder.Decode(&request) != nil {
			return
		}
		found, err := lookup(request.APIVersion, request.Kind, request.Namespace, request.Name)
		response := lookupResponse{Found: found}
		if err != nil {
			response = lookupResponse{Error: err.Error()}
		}
		if encoder.Encode(response) != nil {
			return
		}
	}
}

// childError explains why the child failed, and returns nil if it exited normally. It quotes only the last line of stderr,
// since Helm's log above that may hold values.
func childError(output child.Output, err error) error {
	exit, killed := errors.AsType[*exec.ExitError](err)
	switch {
	case killed && exit.UserTime()+exit.SystemTime() > cpuLimit*9/10:
		return fmt.Errorf("it needs more than the limit of %s of processor time; look for a loop that does not end", cpuLimit)
	case err != nil || output.Code == 0:
		return err
	case strings.Contains(output.Stderr, "goroutine stack exceeds"):
		return fmt.Errorf("it needs more than the limit of %d MiB of stack; "+
			"look for a template that calls itself, or a dict that holds itself", maxStack>>20)
	}
	stderr := strings.TrimSpace(output.Stderr)
	lastLine := stderr[strings.LastIndex(stderr, "\n")+1:]
	return errors.New(cmp.Or(strings.TrimPrefix(lastLine, "kubeplay: "), fmt.Sprint("exit status ", output.Code)))
}
