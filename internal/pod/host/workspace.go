// Package host makes a container usable as an Ansible host. It parses kubectl's flags, finds a writable directory,
// and responds to the password prompts of su and sudo.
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
[ "$(id -u 2>/dev/null)" = 0 ] && echo ROOT=1
base=
for dir in "$TMPDIR" /tmp /var/tmp; do writable "$dir" && base=$dir && break; done
if [ -z "$base" ]; then
  for dir in "$@" "$HOME"; do writable "$dir" && base=$dir && echo "TMPDIR=$base" && break; done
fi
[ -n "$base" ] || { command -v mkdir >/dev/null && echo READONLY=1; exit 0; }
writable "$HOME" && exit 0
home=$base/.kubeplay-home-$(id -u 2>/dev/null)
for home in "$home" "$home-$$"; do
  mkdir -m 700 "$home" 2>/dev/null
  [ ! -L "$home" ] && [ -O "$home" ] && echo "HOME=$home" && break
done
`

// Workspace describes where commands in a container can write.
type Workspace struct {
	// Home and Temp replace HOME and TMPDIR. Each is empty if the container's own is writable.
	Home, Temp string
	// ReadOnly is set if no directory is writable.
	ReadOnly bool
	// NoPython is set if there is no Python on the PATH.
	NoPython bool
	// Root is set if commands are known to run as root.
	Root bool
}

// Prepare returns script with a prefix that exports the workspace's HOME and TMPDIR.
func (w Workspace) Prepare(script string) string {
	if w.Home != "" {
		script = "export HOME=" + shell.Quote(w.Home) + "; " + script
	}
	if w.Temp != "" {
		script = "export TMPDIR=" + shell.Quote(w.Temp) + "; " + script
	}
	return script
}

// Workspaces caches the Workspace of each run of a container. Its zero value is ready to use.
type Workspaces struct {
	known sync.Map
}

// Of returns the workspace of a session's container. If its pod could not be read, a restart of the container
// can't be detected, so Of probes it each time.
func (w *Workspaces) Of(ctx context.Context, s Session) (Workspace, error) {
	if s.Pod == nil {
		return probe(ctx, s.Streamed(), s.Shell, []string{sharedMemory})
	}
	// The probe finds more with borrowed tools, so they are part of the key.
	key := fmt.Sprintf("%s %q", s.InstanceKey(), s.shellArgv(""))
	if known, found := w.known.Load(key); found {
		return known.(Workspace), nil
	}
	found, err := probe(ctx, s.Streamed(), s.Shell, fallbackDirs(s.Pod, s.Container.Name))
	// A full disk looks read-only, and may not stay full.
	if err == nil && !found.ReadOnly {
		w.known.Store(key, found)
	}
	return found, err
}

// probe runs probeScript in the container. dirs are the directories to try if no temporary directory is writable.
func probe(ctx context.Context, c pod.Container, shellPath string, dirs []string) (Workspace, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*c.Client.RequestTimeout(), fmt.Errorf("the shell in %s did not respond in time", c))
	defer cancel()
	var output pod.Capture
	command := pod.Command{Argv: append([]string{shellPath, "-c", probeScript, shellPath}, dirs...), Stdout: &output}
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
		ReadOnly: printed["READONLY"] != "", NoPython: printed["NOPYTHON"] != "", Root: printed["ROOT"] != "",
	}, nil
}

const sharedMemory = "/dev/shm"

// fallbackDirs returns the named container's writable mounts and /dev/shm, in the order in which to try them.
// Volumes that outlive the pod come last, since they hold someone's data.
func fallbackDirs(current *corev1.Pod, name string) []string {
	var scratch, persistent []string
	for _, mount := range pod.SpecOf(current, name).VolumeMounts {
		if mount.ReadOnly {
			continue
		}
		if slices.ContainsFunc(current.Spec.Volumes, func(v corev1.Volume) bool {
			return v.Name == mount.Name && (v.EmptyDir != nil || v.Ephemeral != nil)
		}) {
			scratch = append(scratch, mount.MountPath)
		} else {
			persistent = append(persistent, mount.MountPath)
		}
	}
	return slices.Concat(scratch, []string{sharedMemory}, persistent)
}
