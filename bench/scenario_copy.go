package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"kubeplay/tests/rig/testenv"
)

const (
	smallFileCount = 200
	bigFileSize    = 500 << 20
)

var smallFilesOut = scenario{
	name: "cp-small", title: "200 small files out of a pod", unit: "s", targetRatio: 25,
	measure: withCopyPod(func(ctx context.Context, t trial, dir string) (float64, error) {
		fill := fmt.Sprintf(`mkdir /tmp/small; for i in $(seq %d); do echo "file $i" >/tmp/small/$i; done`, smallFileCount)
		if _, err := t.timeKubectl(ctx, "exec", "box", "--", "sh", "-ec", fill); err != nil {
			return 0, err
		}
		took, err := t.run(ctx, playbook{ok: 1, changed: 1, tasks: copyTask("from_pod", dir, "/tmp/small")})
		if files, _ := os.ReadDir(dir + "/small"); err == nil && len(files) != smallFileCount {
			err = fmt.Errorf("%d of the %d files arrived", len(files), smallFileCount)
		}
		return took.Seconds(), err
	}),
}

var bigFileIn = scenario{
	name: "cp-big-in", title: "500 MiB into a pod, against `kubectl cp`", unit: "%", targetUnder: 125, onlyKubeplay: true,
	measure: withBigFile(func(ctx context.Context, t trial, big string) (float64, error) {
		theirs, err := t.timeKubectl(ctx, "cp", big, "box:/tmp/theirs")
		if err != nil {
			return 0, err
		}
		if _, err := t.timeKubectl(ctx, "exec", "box", "--", "rm", "/tmp/theirs"); err != nil {
			return 0, err
		}
		ours, err := t.run(ctx, playbook{ok: 1, changed: 1, tasks: copyTask("to_pod", big, "/tmp/big")})
		if err == nil {
			_, err = t.timeKubectl(ctx, "exec", "box", "--", "sh", "-c", fmt.Sprintf(`[ "$(stat -c %%s /tmp/big)" = %d ]`, bigFileSize))
		}
		return 100 * ours.Seconds() / theirs.Seconds(), err
	}),
}

var bigFileOut = scenario{
	name: "cp-big-out", title: "500 MiB out of a pod, against `kubectl cp`", unit: "%", targetUnder: 125, onlyKubeplay: true,
	measure: withBigFile(func(ctx context.Context, t trial, big string) (float64, error) {
		if _, err := t.timeKubectl(ctx, "cp", big, "box:/tmp/big"); err != nil {
			return 0, err
		}
		if err := os.Remove(big); err != nil {
			return 0, err
		}
		theirs, err := t.timeKubectl(ctx, "cp", "box:/tmp/big", big)
		err = errors.Join(err, os.Remove(big))
		if err != nil {
			return 0, err
		}
		ours, err := t.run(ctx, playbook{ok: 1, changed: 1, tasks: copyTask("from_pod", big, "/tmp/big")})
		return 100 * ours.Seconds() / theirs.Seconds(), errors.Join(err, verifyBigFile(big))
	}),
}

var bigFileMemory = scenario{
	name: "cp-memory", title: "The engine's peak memory, with 500 MiB each way", unit: "MB", targetUnder: 100, onlyKubeplay: true,
	measure: withBigFile(func(ctx context.Context, t trial, big string) (float64, error) {
		tasks := copyTask("to_pod", big, "/tmp/big") + copyTask("from_pod", big+".back", "/tmp/big")
		peak, err := t.peakMemory(ctx, playbook{ok: 2, changed: 2, tasks: tasks})
		return peak, errors.Join(err, verifyBigFile(big+".back"))
	}),
}

func copyTask(state, local, remote string) string {
	return fmt.Sprintf("\n- kubernetes.core.k8s_cp: {namespace: '{{ ns }}', pod: box, state: %s, local_path: %q, remote_path: %s}",
		state, local, remote)
}

// withCopyPod wraps a measure function, so that each round has a pod and an empty local directory.
func withCopyPod(measure func(context.Context, trial, string) (float64, error)) func(context.Context, trial) (float64, error) {
	return func(ctx context.Context, t trial) (float64, error) {
		dir, err := os.MkdirTemp(t.Home, "copy-")
		if err != nil {
			return 0, err
		}
		defer os.RemoveAll(dir)
		if err := t.startPod(ctx, "busybox"); err != nil {
			return 0, err
		}
		return measure(ctx, t, dir)
	}
}

// withBigFile is withCopyPod, but passes the path of a local file of bigFileSize random bytes.
func withBigFile(measure func(context.Context, trial, string) (float64, error)) func(context.Context, trial) (float64, error) {
	return withCopyPod(func(ctx context.Context, t trial, dir string) (float64, error) {
		file, err := os.Create(filepath.Join(dir, "big"))
		if err != nil {
			return 0, err
		}
		_, err = io.CopyN(file, rand.NewChaCha8([32]byte{}), bigFileSize)
		err = errors.Join(err, file.Close())
		if err != nil {
			return 0, err
		}
		return measure(ctx, t, file.Name())
	})
}

// verifyBigFile returns an error unless the file has bigFileSize bytes.
func verifyBigFile(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.Size() != bigFileSize {
		return fmt.Errorf("%d of the %d bytes arrived", info.Size(), bigFileSize)
	}
	return err
}

// timeKubectl runs kubectl in the trial's namespace, and returns how long it took.
func (t trial) timeKubectl(ctx context.Context, args ...string) (time.Duration, error) {
	start := time.Now()
	output, err := t.kubectl(ctx, args...).CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("kubectl %s: %w: %s", args[0], err, output)
	}
	return time.Since(start), nil
}

// kubectl returns a kubectl command for the trial's namespace.
func (t trial) kubectl(ctx context.Context, args ...string) *exec.Cmd {
	return t.Command(ctx, filepath.Join(testenv.Bin("cluster"), "kubectl"), append([]string{"-n", t.namespace}, args...)...)
}
