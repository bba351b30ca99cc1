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

// timeLimit includes the time that lookups take.
const timeLimit = 10 * time.Minute

// Lookup is the template function of that name.
type Lookup func(apiVersion, kind, namespace, name string) (map[string]any, error)

// FindNothing is the Lookup of a rendering that has no cluster.
func FindNothing(_, _, _, _ string) (map[string]any, error) { return map[string]any{}, nil }

// Run renders the chart. It needs a process of its own: a template can't be cancelled, and a stack overflow can't be
// recovered from.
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
	go j.supply(toChild, fromChild, lookup)
	ended, err := child.Command{Path: self, Arguments: []string{Subcommand}, Stdin: stdin, Files: []*os.File{lookups}}.Run(ctx)
	if err := stopped(ended, err); err != nil {
		return Output{}, fmt.Errorf("the chart could not be rendered: %w", err)
	}
	var answer struct {
		Output

		Error string
	}
	if err := json.Unmarshal([]byte(ended.Stdout), &answer); err != nil {
		return Output{}, fmt.Errorf("the rendered chart cannot be read: %w", err)
	}
	if answer.Error != "" {
		return Output{}, errors.New(answer.Error)
	}
	return answer.Output, nil
}

// supply sends the job, and answers lookups until the pipes are closed.
func (j Job) supply(toChild io.WriteCloser, fromChild io.Reader, lookup Lookup) {
	defer toChild.Close()
	answers := cbor.NewEncoder(toChild)
	requests := newDecoder(fromChild)
	for next := any(j); answers.Encode(next) == nil; {
		var request lookupRequest
		if requests.Decode(&request) != nil {
			return
		}
		found, err := lookup(request.APIVersion, request.Kind, request.Namespace, request.Name)
		next = lookupAnswer{Found: found}
		if err != nil {
			next = lookupAnswer{Error: err.Error()}
		}
	}
}

// stopped says why the child gave no answer. It quotes only the last line, since Helm's log above it may hold values.
func stopped(ended child.Output, err error) error {
	exit, killed := errors.AsType[*exec.ExitError](err)
	switch {
	case killed && exit.UserTime()+exit.SystemTime() > cpuLimit*9/10:
		return fmt.Errorf("it needs more than the limit of %s of processor time; look for a loop that does not end", cpuLimit)
	case err != nil || ended.Code == 0:
		return err
	case strings.Contains(ended.Stderr, "goroutine stack exceeds"):
		return fmt.Errorf("it needs more than the limit of %d MiB of stack; look for a template that calls itself, or a dict that holds itself", maxStack>>20)
	}
	said := strings.TrimSpace(ended.Stderr)
	return errors.New(cmp.Or(strings.TrimPrefix(said[strings.LastIndex(said, "\n")+1:], "kubeplay: "), fmt.Sprint("exit status ", ended.Code)))
}
