package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"kubeplay/tests/rig/testenv"
)

const (
	smallFileCount = 200
	bigFileSize    = 500 << 20
)

var smallFilesOut = scenario{
	name: "cp-small", title: "200 small files out of a pod", unit: "s", ratio: 25,
	measure: withCopyPod(func(ctx context.Context, t trial, folder string) (float64, error) {
		fill := fmt.Sprintf(`mkdir /tmp/small; for i in $(seq %d); do echo "file $i" >/tmp/small/$i; done`, smallFileCount)
		if _, err := t.timeKubectl(ctx, "exec", "box", "--", "sh", "-ec", fill); err != nil {
			return 0, err
		}
		took, err := t.run(ctx, playbook{ok: 1, changed: 1, tasks: copyTask("from_pod", folder, "/tmp/small")})
		if files, _ := os.ReadDir(folder + "/small"); err == nil && len(files) != smallFileCount {
			err = fmt.Errorf("%d of the %d files arrived", len(files), smallFileCount)
		}
		return took.Seconds(), err
	}),
}

var bigFileIn = scenario{
	name: "cp-big-in", title: "500 MiB into a pod, against `kubectl cp`", unit: "%", under: 125, onlyKubeplay: true,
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
	name: "cp-big-out", title: "500 MiB out of a pod, against `kubectl cp`", unit: "%", under: 125, onlyKubeplay: true,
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
		return 100 * ours.Seconds() / theirs.Seconds(), errors.Join(err, wantBigFile(big))
	}),
}

var bigFileMemory = scenario{
	name: "cp-memory", title: "The engine's peak memory, with 500 MiB each way", unit: "MB", under: 100, onlyKubeplay: true,
	measure: withBigFile(func(ctx context.Context, t trial, big string) (float64, error) {
		peak, err := t.peakMemory(ctx, playbook{ok: 2, changed: 2, tasks: copyTask("to_pod", big, "/tmp/big") + copyTask("from_pod", big+".back", "/tmp/big")})
		return peak, errors.Join(err, wantBigFile(big+".back"))
	}),
}

func copyTask(state, local, remote string) string {
	return fmt.Sprintf("\n- kubernetes.core.k8s_cp: {namespace: '{{ ns }}', pod: box, state: %s, local_path: %q, remote_path: %s}", state, local, remote)
}

// withCopyPod gives a round a pod and an empty local folder.
func withCopyPod(measure func(context.Context, trial, string) (float64, error)) func(context.Context, trial) (float64, error) {
	return func(ctx context.Context, t trial) (float64, error) {
		folder, err := os.MkdirTemp(t.Home, "copy-")
		if err != nil {
			return 0, err
		}
		defer os.RemoveAll(folder)
		if err := t.startPod(ctx, "busybox"); err != nil {
			return 0, err
		}
		return measure(ctx, t, folder)
	}
}

func withBigFile(measure func(context.Context, trial, string) (float64, error)) func(context.Context, trial) (float64, error) {
	return withCopyPod(func(ctx context.Context, t trial, folder string) (float64, error) {
		file, err := os.Create(filepath.Join(folder, "big"))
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

func wantBigFile(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.Size() != bigFileSize {
		return fmt.Errorf("%d of the %d bytes arrived", info.Size(), bigFileSize)
	}
	return err
}

func (t trial) timeKubectl(ctx context.Context, args ...string) (time.Duration, error) {
	began := time.Now()
	output, err := t.Command(ctx, filepath.Join(testenv.Bin("cluster"), "kubectl"), append([]string{"-n", t.namespace}, args...)...).CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("kubectl %s: %w: %s", args[0], err, output)
	}
	return time.Since(began), nil
}
