package borrow

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/pod"
)

//go:embed locate.py
var locateSource string

// locateScript runs Python 3 with its arguments, or exits with noPython. Red Hat's images may have only the second name.
const (
	locateScript = `for python in python3 /usr/libexec/platform-python; do command -v $python >/dev/null && exec $python "$@"; done; exit 3`
	noPython     = 3
)

// programs holds the command lines by which the target runs a debug container's programs. Its zero value has none.
type programs struct {
	Python []string `json:"python"`
	// Tools has sh, and those of lentTools that the debug image has.
	Tools map[string][]string `json:"tools"`
}

// locateArgv returns the command line that prints a debug container's programs.
func locateArgv() []string {
	return append([]string{"sh", "-c", locateScript, "sh", "-I", "-c", locateSource, "sh"}, lentTools...)
}

// locatePrograms asks the debug container's Python where its programs are.
func (r Request) locatePrograms(ctx context.Context, debugContainer pod.Container) (found programs, err error) {
	output, err := run(ctx, debugContainer, locateArgv())
	if err != nil {
		return found, err
	}
	const remedy = "Choose an image such as python:3-slim"
	if output.Code == noPython {
		return found, fmt.Errorf("%s is %s, which has no python3 on its PATH. %s", r.Variable, r.Image, remedy)
	}
	if output.Code != 0 || json.Unmarshal(output.Stdout, &found) != nil || len(found.Python) == 0 {
		return programs{}, fmt.Errorf("%s is %s, whose Python failed: %s. %s", r.Variable, r.Image, describe(output), remedy)
	}
	absent := slices.DeleteFunc(append([]string{"sh"}, neededTools...), func(tool string) bool { return len(found.Tools[tool]) > 0 })
	if len(absent) > 0 {
		return programs{}, fmt.Errorf("%s is %s, which has no %s. %s", r.Variable, r.Image, strings.Join(absent, ", "), remedy)
	}
	return found, nil
}

// cannotRunError reports that the target could not run the debug container's Python.
type cannotRunError struct{ error }

func (e cannotRunError) Unwrap() error { return e.error }

// tryPython checks that the target can run the borrowed Python, with an extension that every module needs.
func (r Request) tryPython(ctx context.Context, borrowed programs) error {
	output, err := run(ctx, r.Session.Container, slices.Concat(borrowed.Python, []string{"-c", "import zlib"}))
	var cause string
	switch {
	case err == nil && output.Code == 0:
		return nil
	case err == nil:
		cause = describe(output)
	case errors.As(err, new(*pod.NoCommandError)) || strings.Contains(strings.ToLower(err.Error()), "permission denied"):
		cause = err.Error()
	default:
		return err
	}
	return cannotRunError{notice.WithHint(fmt.Errorf("%s cannot run the Python of %s: %s", r.Session.Container, r.Variable, cause),
		"It must be able to read /proc/PID/root of the debug container, which a security policy or a sandboxed runtime may forbid.")}
}
