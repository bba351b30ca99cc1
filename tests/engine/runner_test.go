//go:build integration

package engine

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"kubeplay/tests/rig/e2e"
)

// The tests in this file check the runner, e2e.Play, on which all the other tests rely.

func TestRunnerStopsRunAtLimit(t *testing.T) {
	t.Parallel()
	run := e2e.Play{Command: []string{"/bin/sleep", "600"}, Limit: time.Second}.Start(t)
	if run.Err() == nil {
		t.Error("a run that passed its limit was accepted")
	}
}

func TestRunnerDetectsTraceback(t *testing.T) {
	t.Parallel()
	run := e2e.Play{Command: []string{"python", "-c", "1/0"}}.Start(t)
	if err := run.Err(); err == nil || !strings.Contains(err.Error(), "Traceback") {
		t.Errorf("got %v, want the traceback to be found in:\n%s", err, run.Output())
	}
}

func TestRunnerDeliversSignals(t *testing.T) {
	t.Parallel()
	sleeper := e2e.Play{Command: []string{"/bin/sh", "-c", "echo started; exec sleep 600"}}
	killed := sleeper.Start(t)
	interrupted := sleeper.Start(t)
	killed.Await(t, "started")
	interrupted.Await(t, "started")

	killed.Signal(t, syscall.SIGKILL)
	interrupted.Interrupt(t)
	for _, run := range []*e2e.Process{killed, interrupted} {
		if _, code := run.Wait(t); code != -1 {
			t.Errorf("got status %d, want an end by signal", code)
		}
	}
}

func TestRunnerPassesVariablesInventoryAndFailure(t *testing.T) {
	t.Parallel()
	output := e2e.Play{
		Text: `
- hosts: web
  gather_facts: false
  tasks:
    - ansible.builtin.fail:
        msg: "{{ inventory_hostname }} {{ colour }} {{ lookup('env', 'SIZE') }} {{ ansible_check_mode }} {{ ns }}"
`,
		Inventory: "[web]\nchosen\n[other]\nignored\n",
		Vars:      map[string]any{"colour": "red"},
		Env:       map[string]string{"SIZE": "large"},
		Args:      []string{"--check"},
	}.Fail(t)
	e2e.WantText(t, output, "chosen red large True test-")
	e2e.WantNoText(t, output, "[ignored]")
}
