//go:build integration

package summary

import (
	"syscall"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

func TestPlanFollowsEachWayToRunATask(t *testing.T) {
	t.Parallel()
	for _, toolset := range []string{testenv.Newest, testenv.Legacy} {
		t.Run(toolset, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, toolset)
			output := p.plan(t, 2, "flow.yml")
			p.wantReport(t, `
prod: delete old, localhost: plain
prod: replace by-handler, localhost: handler
prod: create ignored, localhost: ignored
prod: create included-1, localhost: included
prod: create included-2, localhost: included
prod: create one, localhost: plain
prod: create rescued, localhost: rescued
prod: create written, localhost: for real, done=true
prod: update item-1, localhost: loop
prod: update item-3, localhost: loop
prod: update quiet, localhost: quiet
prod: update retried, localhost: retried
prod: update retried, localhost: retried
prod: drift edited, localhost: retried
hidden localhost: secret: 2
hidden localhost: inherited: 1
unknown localhost: secret: It has an effect that check mode cannot predict. no_log hides which.
unknown localhost: job: A Job would run.
unknown localhost: command: Check mode does not run command.
unknown localhost: creates: Check mode does not run command.
unknown localhost: raw: Check mode does not run raw.
unknown localhost: secret raw: Check mode does not run raw.
unknown localhost: script: Check mode does not run script.
other 2, ignored 2`)
			total := "Total: 1 delete, 1 replace, 6 create, 5 update, 1 drift, 3 hidden, and 7 unknown."
			e2e.WantText(t, output, "own callback, KUBEPLAY_PLAN=1", "create (already done)  ConfigMap", "secret: 2 changes", total)
			if toolset == testenv.Newest {
				e2e.WantText(t, output, "-    size: 1\n+    size: 2\n")
			}
			json := p.read(t, "plan.json")
			markdown := p.read(t, "plan.md")
			e2e.WantText(t, json, `"format": 1`, `"complete": true`)
			e2e.WantText(t, markdown, total, "+diff of old\n", "`secret`: `2 changes`")
			e2e.WantNoText(t, json+markdown+output, "classified")
			e2e.WantNoText(t, json, "diff of")
			e2e.WantNoText(t, markdown, "diff of quiet")
		})
	}
}

func TestPlanTellsClustersApartAndListsFailures(t *testing.T) {
	t.Parallel()
	p := newProject(t, testenv.Oldest)
	output := p.plan(t, 1, "hosts.yml")
	p.wantReport(t, `
default (on a): create x, a: loopback
default (on a): update x, a: delegated
default (on a): update x, b: delegated
default (on b): create x, b: loopback
dev: delete half, a: half
dev: create once, a: once
dev: update x, a: serial
dev: update x, b: serial
prod (https://a.test): create x, a: free
prod (https://b.test): create x, b: free
failed a: half: forbidden
failed b: gone: The host is unreachable.
other 0, ignored 2`)
	p.wantIncomplete(t, "forbidden")
	e2e.WantText(t, output, "Cluster default (on b)\n", "Incomplete, since the run failed. Found so far: 1 delete, 5 create, 4 update.")
}

func TestPlanExitCode(t *testing.T) {
	t.Parallel()
	const unmatched = "[{hosts: missing, tasks: [stub: {}]}, {hosts: a, tasks: [raw: 'true']}]"
	for name, c := range map[string]struct {
		playbook string
		args     []string
		code     int
		text     string
	}{
		"only unknown, under --limit": {unmatched, []string{"--limit", "a"}, 0, "No changes to any cluster, and 1 unknown."},
		"only no_log":                 {"[{hosts: a, tasks: [{stub: {create: [x]}, no_log: true}]}]", nil, 2, "Total: 1 hidden."},
		"a play without hosts":        {unmatched, nil, 0, "matched no hosts"},
		"no play with hosts":          {"[{hosts: missing, tasks: [stub: {}]}]", nil, 1, "matched no hosts"},
		"no task":                     {"[{hosts: a, tasks: [stub: {}]}]", []string{"--tags", "typo"}, 1, "No task ran"},
		"a syntax error":              {"[", nil, 1, "ansible-playbook ended with status 4"},
		"an unknown flag":             {"[]", []string{"--typo"}, 1, "ansible-playbook ended with status 2"},
		"no report":                   {unmatched, []string{"--list-tasks"}, 1, "gave no report"},
		"an ignored unreachable host": {
			"[{hosts: a, tasks: [{stub: {result: {unreachable: true}}, ignore_unreachable: true}]}]", nil, 1, "The host is unreachable.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, testenv.Oldest)
			testfaults.File(t, p.Home, "site.yml", c.playbook)
			e2e.WantText(t, p.plan(t, c.code, append([]string{"site.yml"}, c.args...)...), c.text)
			if c.code == 1 {
				p.wantIncomplete(t, c.text)
			} else {
				e2e.WantText(t, p.read(t, "plan.md"), c.text)
			}
		})
	}
}

func TestPlanAfterASignal(t *testing.T) {
	t.Parallel()
	for signal, want := range map[syscall.Signal]struct {
		code int
		text string
	}{
		syscall.SIGINT:  {1, "early"},
		syscall.SIGTERM: {-1, "status 143"},
	} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, testenv.Newest)
			testfaults.File(t, p.Home, "site.yml",
				"[{hosts: a, tasks: [stub: {create: [early]}, {stub: {}, until: false, retries: 300, delay: 1}]}]")
			run := p.startPlan(t, "site.yml")
			run.Await(t, "RETRYING")
			p.wantIncomplete(t, "The plan has not finished.")
			run.Signal(t, signal)
			if output, code := run.Wait(t); code != want.code {
				t.Errorf("the exit code is %d, want %d:\n%s", code, want.code, output)
			}
			p.wantIncomplete(t, want.text)
		})
	}
}
