//go:build integration

package playbooks

import (
	"os"
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
)

func TestPlaybooks(t *testing.T) {
	t.Parallel()
	runPlaybooks(t, false)
}

// Go holds parallel tests back until the others have ended, so nothing runs beside this one.
func TestPlaybooksAlone(t *testing.T) {
	runPlaybooks(t, true)
}

func runPlaybooks(t *testing.T, alone bool) {
	t.Helper()
	playbooks, err := testenv.Playbooks()
	if err != nil {
		t.Fatal(err)
	}
	run := func(name string, p e2e.Play) {
		t.Run(name, func(t *testing.T) {
			if !alone {
				t.Parallel()
			}
			output := p.Pass(t)
			t.Log(output)
			if !strings.Contains(output, ": ok=") {
				t.Error("no task ran: do the play's hosts match localhost?")
			}
		})
	}
	for _, playbook := range playbooks {
		if playbook.Alone != alone || playbook.NeedsPods && !clusterRunsPods {
			continue
		}
		// The stand-in for OpenShift needs the newest server too.
		if old := os.Getenv("KUBEPLAY_TEST_SERVER"); old != "" && (old < playbook.Since || playbook.OpenShift) {
			continue
		}
		var env map[string]string
		if playbook.OpenShift {
			env = map[string]string{"KUBECONFIG": e2e.OpenShift(t).Kubeconfig}
		}
		run(playbook.Name, e2e.Play{File: playbook.Path, Env: env})
		if playbook.Smoke {
			run(playbook.Name+"@"+testenv.Oldest, e2e.Play{File: playbook.Path, Env: env, Ansible: testenv.Oldest})
		}
	}
}
