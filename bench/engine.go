package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"kubeplay/internal/base/parallel"
)

// pauseTask keeps a run, and so its engine, alive for a second after Ansible has printed pauseTaskBanner.
const (
	pauseTask       = "\n- name: Be measured\n  ansible.builtin.wait_for: {timeout: 1}"
	pauseTaskBanner = "TASK [Be measured]"
)

// findEngine returns the running engine's process ID and resident memory.
// It recognises the engine by its binary's path, which is inside this benchmark's own collections.
func findEngine(ctx context.Context, collections string) (pid int, megabytes float64, err error) {
	processes, err := exec.CommandContext(ctx, "ps", "-A", "-ww", "-o", "pid=", "-o", "rss=", "-o", "command=").Output()
	if err != nil {
		return 0, 0, fmt.Errorf("listing processes with ps: %w", err)
	}
	for line := range strings.Lines(string(processes)) {
		if strings.Contains(line, collections) && strings.Contains(line, " engine ") {
			var kibibytes float64
			_, err := fmt.Sscan(line, &pid, &kibibytes)
			return pid, kibibytes * 1024 / 1e6, err
		}
	}
	return 0, 0, errors.New("no engine was running")
}

// peakMemory runs a playbook, samples its engine's resident memory every 100 ms, and returns the peak in megabytes.
func (t trial) peakMemory(ctx context.Context, p playbook) (peak float64, err error) {
	running, done := context.WithCancel(ctx)
	defer done()
	parallel.Each(2, 2, func(job int) {
		if job == 0 {
			defer done()
			_, err = t.run(ctx, p)
			return
		}
		for running.Err() == nil {
			_, megabytes, _ := findEngine(running, t.Collections) // It is not running at first.
			peak = max(peak, megabytes)
			time.Sleep(100 * time.Millisecond)
		}
	})
	if err == nil && peak == 0 {
		err = errors.New("the engine was never seen")
	}
	return peak, err
}

// engineProbe captures the engine's stderr, where Go lists the goroutines of a process that gets SIGQUIT.
type engineProbe struct{ collections, binary string }

// newEngineProbe replaces the installed binary with a script that redirects its stderr. The probe's remove method undoes that.
func newEngineProbe(collections string) (engineProbe, error) {
	name := "kubeplay-" + runtime.GOOS + "-" + runtime.GOARCH
	p := engineProbe{collections, filepath.Join(collections, "ansible_collections/kubeplay/core/plugins/bin", name)}
	if err := os.Rename(p.binary, p.binary+".real"); err != nil {
		return p, err
	}
	return p, os.WriteFile(p.binary, []byte("#!/bin/sh\nexec \"$0.real\" \"$@\" 2>\"$0.stderr\"\n"), 0o700)
}

func (p engineProbe) remove() error { return os.Rename(p.binary+".real", p.binary) }

// stopAndCount stops the engine, and returns its megabytes, goroutines and open files at that moment.
func (p engineProbe) stopAndCount(ctx context.Context) ([]float64, error) {
	pid, megabytes, err := findEngine(ctx, p.collections)
	if err != nil {
		return nil, err
	}
	descriptors := fmt.Sprintf("/proc/%d/fd", pid)
	files, err := os.ReadDir(descriptors)
	if err != nil {
		return nil, err
	}
	if err := syscall.Kill(pid, syscall.SIGQUIT); err != nil {
		return nil, err
	}
	err = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, 10*time.Second, false, func(context.Context) (bool, error) {
		open, _ := os.ReadDir(descriptors)
		return len(open) == 0, nil
	})
	if err != nil {
		return nil, fmt.Errorf("waiting for the engine to end: %w", err)
	}
	stacks, err := os.ReadFile(p.binary + ".stderr")
	// Goroutine 0 is a thread's own stack.
	goroutines := strings.Count(string(stacks), "\ngoroutine ") - strings.Count(string(stacks), "\ngoroutine 0 ")
	if err == nil && goroutines == 0 {
		err = errors.New("the engine listed no goroutine")
	}
	return []float64{megabytes, float64(goroutines), float64(len(files))}, err
}
