//go:build integration

package tests

import (
	"syscall"
	"testing"
	"time"
)

// The tests in this file hold the runner itself to its word.

func TestRunnerStopsARunAtItsLimit(t *testing.T) {
	t.Parallel()
	run := play{Command: []string{"/bin/sleep", "600"}, Limit: time.Second}.start(t)
	<-run.done
	if run.err == nil {
		t.Error("a run that passed its limit was accepted")
	}
}

func TestRunnerRecognisesARealTraceback(t *testing.T) {
	t.Parallel()
	run := play{Command: []string{"python", "-c", "1/0"}}.start(t)
	<-run.done
	if !alarming.MatchString(run.output()) {
		t.Errorf("nothing alarming was found in:\n%s", run.output())
	}
}

func TestRunnerDeliversSignals(t *testing.T) {
	t.Parallel()
	sleeper := play{Command: []string{"/bin/sh", "-c", "echo started; exec sleep 600"}}
	killed := sleeper.start(t)
	interrupted := sleeper.start(t)
	killed.await(t, "started")
	interrupted.await(t, "started")

	killed.signal(t, syscall.SIGKILL)
	interrupted.interrupt(t)
	for _, run := range []*running{killed, interrupted} {
		if _, code := run.wait(t); code != -1 {
			t.Errorf("got status %d, want an end by signal", code)
		}
	}
}

func TestRunnerPassesVariablesInventoryAndFailure(t *testing.T) {
	t.Parallel()
	output := play{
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
	}.fail(t)
	wantText(t, output, "chosen red large True test-")
	wantNoText(t, output, "[ignored]")
}
