package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
)

var bigStdin = scenario{
	name: "stream-in", title: "500 MiB through `stdin_file`, against `kubectl exec`", unit: "%", targetUnder: 125, onlyKubeplay: true,
	measure: withBigFile(func(ctx context.Context, t trial, big string) (float64, error) {
		input, err := os.Open(big) //nolint:gosec // The benchmark made the file.
		if err != nil {
			return 0, err
		}
		defer input.Close()
		var count strings.Builder
		theirs, err := t.timeKubectlExec(ctx, input, &count, "sh", "-c", countInput)
		if err == nil && strings.TrimSpace(count.String()) != strconv.Itoa(bigFileSize) {
			err = fmt.Errorf("kubectl delivered %q of the %d bytes", &count, bigFileSize)
		}
		if err != nil {
			return 0, err
		}
		ours, err := t.run(ctx, playbook{ok: 1, changed: 1, tasks: stdinTask(big)})
		return 100 * ours.Seconds() / theirs.Seconds(), err
	}),
}

var bigStdout = scenario{
	name: "stream-out", title: "500 MiB through `stdout_file`, against `kubectl exec`", unit: "%", targetUnder: 125, onlyKubeplay: true,
	measure: withBigFile(func(ctx context.Context, t trial, big string) (float64, error) {
		if _, err := t.timeKubectl(ctx, "cp", big, "box:/tmp/big"); err != nil {
			return 0, err
		}
		output, err := os.Create(big) //nolint:gosec // The benchmark made the file.
		if err != nil {
			return 0, err
		}
		theirs, err := t.timeKubectlExec(ctx, nil, output, "cat", "/tmp/big")
		err = errors.Join(err, output.Close(), verifyBigFile(big), os.Remove(big))
		if err != nil {
			return 0, err
		}
		ours, err := t.run(ctx, playbook{ok: 1, changed: 1, tasks: stdoutTask(big)})
		return 100 * ours.Seconds() / theirs.Seconds(), errors.Join(err, verifyBigFile(big))
	}),
}

var bigStreamMemory = scenario{
	name: "stream-memory", title: "The engine's peak memory, with 500 MiB through each", unit: "MB", targetUnder: 100, onlyKubeplay: true,
	measure: withBigFile(func(ctx context.Context, t trial, big string) (float64, error) {
		if _, err := t.timeKubectl(ctx, "cp", big, "box:/tmp/big"); err != nil {
			return 0, err
		}
		peak, err := t.peakMemory(ctx, playbook{ok: 2, changed: 2, tasks: stdinTask(big) + stdoutTask(big+".back")})
		return peak, errors.Join(err, verifyBigFile(big+".back"))
	}),
}

// countInput stores its input, as a restore does, and prints the size.
const countInput = "cat >/tmp/input && stat -c %s /tmp/input && rm /tmp/input"

func stdinTask(path string) string {
	return fmt.Sprintf(`
- kubernetes.core.k8s_exec: {namespace: '{{ ns }}', pod: box, argv: [sh, -c, %q], stdin_file: %q}
  register: counted
  failed_when: counted.stdout | int != %d`, countInput, path, bigFileSize)
}

func stdoutTask(path string) string {
	return fmt.Sprintf("\n- kubernetes.core.k8s_exec: {namespace: '{{ ns }}', pod: box, command: cat /tmp/big, stdout_file: %q}", path)
}

// timeKubectlExec runs a command in the pod with its input and output redirected, and returns how long it took.
func (t trial) timeKubectlExec(ctx context.Context, stdin io.Reader, stdout io.Writer, argv ...string) (time.Duration, error) {
	args := []string{"exec", fmt.Sprint("--stdin=", stdin != nil), "box", "--"}
	command := t.kubectl(ctx, append(args, argv...)...)
	var stderr bytes.Buffer
	command.Stdin = stdin
	command.Stdout = stdout
	command.Stderr = &stderr
	start := time.Now()
	if err := command.Run(); err != nil {
		return 0, fmt.Errorf("kubectl exec: %w: %s", err, &stderr)
	}
	return time.Since(start), nil
}
