package debug

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/pod"
)

// probeScript prints the target's main process, that one's user and group, and its own. The process is the first of the
// container whose ID is $1, if the pod's containers share their processes.
const probeScript = `main=1
if [ -n "$1" ]; then
main=
for folder in /proc/[0-9]*; do
pid=${folder#/proc/}
while read -r line; do
case $line in *"$1"*) [ -n "$main" ] && [ "$main" -le "$pid" ] || main=$pid ;; esac
done 2>/dev/null <"$folder/cgroup"
done
fi
[ -n "$main" ] && [ ! "/proc/$main/root" -ef / ] || exit 3
echo "$main"
for pid in "$main" $$; do
while read -r key real effective rest; do
case $key in Uid: | Gid:) echo "$effective" ;; esac
done <"/proc/$pid/status"
done`

type view struct {
	process     string
	target, own user
}

func probe(ctx context.Context, beside pod.Container, p *corev1.Pod, target string) (seen view, err error) {
	id := ""
	if p.Spec.HostPID || p.Spec.ShareProcessNamespace != nil && *p.Spec.ShareProcessNamespace {
		_, id, _ = strings.Cut(statusOf(p, target).ContainerID, "://")
	}
	ctx, cancel := context.WithTimeout(ctx, 2*beside.Client.RequestTimeout())
	defer cancel()
	var output pod.Capture
	if _, err := beside.Exec(ctx, pod.Command{Argv: []string{"sh", "-c", probeScript, "sh", id}, Stdout: &output}); err != nil {
		return seen, err
	}
	var pid int
	if _, err := fmt.Sscan(output.Take(), &pid, &seen.target.uid, &seen.target.gid, &seen.own.uid, &seen.own.gid); err != nil {
		return seen, fmt.Errorf("%s cannot see the processes of the container %s: the node's runtime may not support that, or the container has just ended", beside, target)
	}
	seen.process = fmt.Sprint("/proc/", pid)
	return seen, nil
}
