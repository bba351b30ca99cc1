package debug

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/pod"
)

//go:embed probe.sh
var probeScript string

// view is what a debug container sees of its target.
type view struct {
	process     string
	target, own user
	// foreignRoot is set if the process's root directory is that of process 1, or could not be told from it.
	foreignRoot bool
}

// probe finds the target's main process from inside the debug container.
func probe(ctx context.Context, beside pod.Container, p *corev1.Pod, target string) (view, error) {
	id := ""
	if p.Spec.HostPID || p.Spec.ShareProcessNamespace != nil && *p.Spec.ShareProcessNamespace {
		_, id, _ = strings.Cut(pod.StatusOf(p, target).ContainerID, "://")
		if id == "" {
			return view{}, fmt.Errorf("the container %s of %s/%s has not started: wait for it first", target, p.Namespace, p.Name)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*beside.Client.RequestTimeout())
	defer cancel()
	var output pod.Capture
	if _, err := beside.Exec(ctx, pod.Command{Argv: []string{"sh", "-c", probeScript, "sh", "/proc", id}, Stdout: &output}); err != nil {
		return view{}, err
	}
	seen, err := parseView(output.Take())
	if err != nil {
		return seen, fmt.Errorf("%s cannot see the processes of the container %s: the node's runtime may not support that, or the container has just ended", beside, target)
	}
	return seen, nil
}

// parseView reads the output of probe.sh.
func parseView(output string) (seen view, err error) {
	var pid int
	var root string
	if _, err := fmt.Sscan(output, &pid, &seen.target.uid, &seen.target.gid, &seen.own.uid, &seen.own.gid, &root); err != nil {
		return view{}, err
	}
	seen.process = fmt.Sprint("/proc/", pid)
	seen.foreignRoot = root != "own"
	return seen, nil
}
