// Package host makes a container usable as a host: it reads kubectl's flags, finds a folder to write in, and answers su and sudo.
package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/base/shell"
	"kubeplay/internal/pod"
)

// probeScript prints a new HOME and a new TMPDIR, each only if the usual one can't be written to.
// It tries a write, since busybox's `test -w` tells root that a read-only file system is writable.
// The home's name is fixed, so that a later run finds an earlier one's background jobs.
const probeScript = `
writable() { [ -d "$1" ] && mkdir "$1/.kubeplay-probe-$$" 2>/dev/null && { rmdir "$1/.kubeplay-probe-$$"; true; }; }
command -v python3 >/dev/null || command -v python >/dev/null || echo NOPYTHON=1
base=
for folder in "$TMPDIR" /tmp /var/tmp; do writable "$folder" && base=$folder && break; done
if [ -z "$base" ]; then
  for folder in "$@" "$HOME"; do writable "$folder" && base=$folder && echo "TMPDIR=$base" && break; done
fi
[ -n "$base" ] || { command -v mkdir >/dev/null && echo READONLY=1; exit 0; }
writable "$HOME" && exit 0
home=$base/.kubeplay-home-$(id -u 2>/dev/null)
for home in "$home" "$home-$$"; do
  mkdir -m 700 "$home" 2>/dev/null
  [ ! -L "$home" ] && [ -O "$home" ] && echo "HOME=$home" && break
done
`

// Workspace is where a container can be written to.
type Workspace struct {
	// Home and Temp are empty where the container's own will do.
	Home, Temp string
	// ReadOnly says that no folder can be written to.
	ReadOnly bool
	// NoPython says that there is none on the PATH.
	NoPython bool
}

// Prepare returns script, led by the variables that point it at the workspace.
func (w Workspace) Prepare(script string) string {
	for _, variable := range [][2]string{{"HOME", w.Home}, {"TMPDIR", w.Temp}} {
		if name, value := variable[0], variable[1]; value != "" {
			script = "export " + name + "=" + shell.Quote(value) + "; " + script
		}
	}
	return script
}

// Workspaces probes each run of a container once. Its zero value is ready to use.
type Workspaces struct {
	known sync.Map
}

// Of returns the container's workspace. With no pod to tell one run of the container from the next, it probes each time.
func (w *Workspaces) Of(ctx context.Context, c pod.Container, current *corev1.Pod, shellPath string) (Workspace, error) {
	if current == nil {
		return probe(ctx, c, shellPath, []string{sharedMemory})
	}
	key := fmt.Sprintf("%q", []string{c.Client.Host(), string(current.UID), c.Name, containerID(current, c.Name), shellPath})
	if known, found := w.known.Load(key); found {
		return known.(Workspace), nil
	}
	found, err := probe(ctx, c, shellPath, spareFolders(current, c.Name))
	// A full disk looks read-only, and may not stay full.
	if err == nil && !found.ReadOnly {
		w.known.Store(key, found)
	}
	return found, err
}

func containerID(current *corev1.Pod, name string) string {
	all := slices.Concat(current.Status.ContainerStatuses, current.Status.InitContainerStatuses, current.Status.EphemeralContainerStatuses)
	for _, status := range all {
		if status.Name == name {
			return status.ContainerID
		}
	}
	return ""
}

func probe(ctx context.Context, c pod.Container, shellPath string, folders []string) (Workspace, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*c.Client.RequestTimeout(), fmt.Errorf("the shell in %s did not answer in time", c))
	defer cancel()
	var output pod.Capture
	command := pod.Command{Argv: append([]string{shellPath, "-c", probeScript, shellPath}, folders...), Stdout: &output}
	if _, err := c.Exec(ctx, command); err != nil {
		return Workspace{}, err
	}
	printed := map[string]string{}
	for line := range strings.SplitSeq(output.Take(), "\n") {
		name, value, _ := strings.Cut(line, "=")
		printed[name] = value
	}
	return Workspace{
		Home: printed["HOME"], Temp: printed["TMPDIR"],
		ReadOnly: printed["READONLY"] != "", NoPython: printed["NOPYTHON"] != "",
	}, nil
}

const sharedMemory = "/dev/shm"

// spareFolders puts last the volumes that outlive the pod, since they hold someone's data.
func spareFolders(current *corev1.Pod, name string) []string {
	var scratch, lasting []string
	for _, container := range slices.Concat(current.Spec.Containers, current.Spec.InitContainers) {
		for _, mount := range container.VolumeMounts {
			if container.Name != name || mount.ReadOnly {
				continue
			}
			if slices.ContainsFunc(current.Spec.Volumes, func(v corev1.Volume) bool {
				return v.Name == mount.Name && (v.EmptyDir != nil || v.Ephemeral != nil)
			}) {
				scratch = append(scratch, mount.MountPath)
			} else {
				lasting = append(lasting, mount.MountPath)
			}
		}
	}
	return slices.Concat(scratch, []string{sharedMemory}, lasting)
}
