//go:build integration

package ready

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

// kubectlTimeout returns the --timeout that makes kubectl check once. It does not offer that for create.
func kubectlTimeout(entry string) string {
	if strings.EqualFold(entry, "create") {
		return "1m"
	}
	return "0"
}

func TestParseGoalAgreesWithKubectl(t *testing.T) {
	r := newRig(t)
	r.create("a")
	live := r.setReady("a", "False").Known
	for _, entry := range []string{
		"Create", "condition=Ready", "condition=ready=FALSE", "condition=Other=False", "jsonpath={.spec.clusterIP}=None",
		"jsonpath=spec.clusterIP='None'", "jsonpath={.spec.clusterIP}=none", "jsonpath={.status.loadBalancer}",
		"jsonpath={.status.loadBalancer.ingress}", `jsonpath={.status.conditions[?(@.type=="Ready")].reason}=Test`,
		"jsonpath={.spec.clusterIPs}=None", "jsonpath={.spec.*}", "jsonpath={.spec.type}=", "jsonpath={.spec[}",
	} {
		output, err := exec.CommandContext(t.Context(), filepath.Join(testenv.Bin("cluster"), "kubectl"),
			"wait", "service/a", "--for", entry, "--timeout", kubectlTimeout(entry),
			"--kubeconfig", testcluster.Kubeconfig(t), "--cache-dir", "", "--namespace", r.namespace).CombinedOutput()
		goal, parseErr := ParseGoal([]string{entry}, false)
		if met := parseErr == nil && goal.Evaluate(live).Phase == Met; met != (err == nil) {
			t.Errorf("%s: met is %t, and kubectl says %v: %s", entry, met, err, output)
		}
	}
}
