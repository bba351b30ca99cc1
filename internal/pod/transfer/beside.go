package transfer

import (
	"context"
	"errors"
	"strings"

	"kubeplay/internal/pod"
)

// DebugContainer is a debug container, through which a copy reaches the files of a container that has no tools.
type DebugContainer struct {
	pod.Container
	// Process is the folder in /proc of one of the target's processes.
	Process string
}

// LacksTool reports whether a copy failed for want of a program in the image.
func LacksTool(err error) bool {
	_, noShell := errors.AsType[*pod.NoCommandError](err)
	return noShell || err != nil && strings.Contains(err.Error(), "the image has no ")
}

func (o Options) remoteFor(c pod.Container) remote {
	if o.Debug == nil {
		return remote{Container: c}
	}
	return remote{Container: o.Debug.Container, process: o.Debug.Process}
}

// resolve returns the paths by which the scripts reach those of the target.
func (r *remote) resolve(ctx context.Context, paths ...string) ([]string, error) {
	if r.process == "" {
		return paths, nil
	}
	answer, err := r.ask(ctx, script{name: "resolve", args: []string{r.process}}, paths)
	resolved := strings.Split(answer, "\x00")
	if err == nil && len(resolved) != len(paths)+1 {
		err = errShortAnswer
	}
	return resolved, err
}

// asInTarget takes the detour out of what a copy reports.
func (r *remote) asInTarget(changes []Change, err error) ([]Change, error) {
	if r.process == "" {
		return changes, err
	}
	root := r.process + "/root"
	for i := range changes {
		changes[i].Path = strings.TrimPrefix(changes[i].Path, root)
	}
	if err != nil && strings.Contains(err.Error(), root) {
		err = errors.New(strings.ReplaceAll(err.Error(), root, ""))
	}
	return changes, err
}
