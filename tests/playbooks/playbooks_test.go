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

// TestPlaybooksAlone runs the playbooks that are marked "# alone", one at a time.
// Go holds back the parallel tests of this package until it has ended, and scripts/test runs no other package meanwhile.
func TestPlaybooksAlone(t *testing.T) {
	runPlaybooks(t, true)
}

// runPlaybooks runs, as subtests, either the playbooks that are marked "# alone" or all the others.
// It leaves out those that need something that this cluster lacks.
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
		if playbook.Alone != alone || !clusterSupports(playbook) {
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

// clusterSupports reports whether the test cluster has what a playbook needs.
func clusterSupports(playbook testenv.Playbook) bool {
	if playbook.NeedsPods && !clusterRunsPods {
		return false
	}
	oldVersion := os.Getenv("KUBEPLAY_TEST_SERVER")
	if oldVersion == "" {
		return true
	}
	// The stand-in for OpenShift needs the newest server.
	return oldVersion >= playbook.Since && !playbook.OpenShift
}
