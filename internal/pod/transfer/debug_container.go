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
	// Process is the /proc directory of one of the target's processes.
	Process string
}

// LacksTool reports whether a copy failed because the image lacks a command. The scripts report that as "the image has no ...".
func LacksTool(err error) bool {
	_, noShell := errors.AsType[*pod.NoCommandError](err)
	return noShell || err != nil && strings.Contains(err.Error(), "the image has no ")
}

// remoteFor returns the remote in which to run the scripts: the debug container if there is one, and otherwise c.
func (o Options) remoteFor(c pod.Container) remote {
	if o.Debug == nil {
		return remote{Container: c}
	}
	return remote{Container: o.Debug.Container, process: o.Debug.Process}
}

// resolve converts paths of the target container to paths under /proc/PID/root, by which a debug container reaches them.
// Without a debug container it returns the paths unchanged.
func (r *remote) resolve(ctx context.Context, paths ...string) ([]string, error) {
	if r.process == "" {
		return paths, nil
	}
	response, err := r.query(ctx, script{name: "resolve", args: []string{r.process}}, paths)
	resolved := strings.Split(response, "\x00")
	if err == nil && len(resolved) != len(paths)+1 {
		err = errTruncatedResponse
	}
	return resolved, err
}

// stripProcRoot removes the /proc/PID/root prefix from a copy's changes and error, so that they show the target's own paths.
func (r *remote) stripProcRoot(changes []Change, err error) ([]Change, error) {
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
