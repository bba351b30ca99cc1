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

// probeResult is what probe.sh finds out about the target from inside a debug container.
type probeResult struct {
	// process is the /proc directory of the target's main process.
	process string
	// target is the user of that process, and own that of the debug container.
	target, own User
	// mayShareInitRoot is set if the process's root directory is that of process 1, or if either could not be read.
	mayShareInitRoot bool
}

// probe finds the target's main process from inside the debug container.
func probe(ctx context.Context, debugContainer pod.Container, p *corev1.Pod, target string) (probeResult, error) {
	id := ""
	// In a PID namespace of its own, the target's main process is process 1. Otherwise its cgroup has the container's ID.
	sharesProcesses := p.Spec.ShareProcessNamespace != nil && *p.Spec.ShareProcessNamespace
	if p.Spec.HostPID || sharesProcesses {
		_, id, _ = strings.Cut(pod.StatusOf(p, target).ContainerID, "://")
		if id == "" {
			return probeResult{}, fmt.Errorf("the container %s of %s/%s has not started: wait for it first", target, p.Namespace, p.Name)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*debugContainer.Client.RequestTimeout())
	defer cancel()
	var output pod.Capture
	command := pod.Command{Argv: []string{"sh", "-c", probeScript, "sh", "/proc", id}, Stdout: &output}
	if _, err := debugContainer.Exec(ctx, command); err != nil {
		return probeResult{}, err
	}
	probed, err := parseProbeOutput(output.Take())
	if err != nil {
		return probed, fmt.Errorf("%s cannot see the processes of the container %s: "+
			"the node's runtime may not support that, or the container has just ended", debugContainer, target)
	}
	return probed, nil
}

// parseProbeOutput reads the output of probe.sh.
func parseProbeOutput(output string) (probed probeResult, err error) {
	var pid int
	var root string
	if _, err := fmt.Sscan(output, &pid, &probed.target.UID, &probed.target.GID, &probed.own.UID, &probed.own.GID, &root); err != nil {
		return probeResult{}, err
	}
	probed.process = fmt.Sprint("/proc/", pid)
	probed.mayShareInitRoot = root != "own"
	return probed, nil
}
