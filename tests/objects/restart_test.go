//go:build integration

package objects

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

// ownAPIServer starts an API server that no other test uses, at the given version or, if that is empty, at the test cluster's.
// It returns the server's kubeconfig, and a function that kills the server and returns when it is ready again.
func ownAPIServer(t *testing.T, version string) (kubeconfig string, restart func()) {
	t.Helper()
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), filepath.Join(testenv.Root(), "scripts", "cluster", "restartable"))
	var stderr strings.Builder
	cmd.Dir = t.TempDir()
	cmd.Stderr = &stderr
	cmd.Env = append(cmd.Environ(), "KUBEPLAY_TEST_SERVER="+version)
	stdin, err := cmd.StdinPipe()
	testfaults.Must(t, err)
	stdout, err := cmd.StdoutPipe()
	testfaults.Must(t, err)
	testfaults.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = cmd.Wait()
	})
	lines := bufio.NewScanner(stdout)
	awaitReady := func() {
		if !lines.Scan() {
			t.Fatalf("the API server did not start: %v\n%s", cmd.Wait(), &stderr)
		}
	}
	awaitReady()
	return filepath.Join(cmd.Dir, "kubeconfig"), func() {
		_, err := io.WriteString(stdin, "\n")
		testfaults.Must(t, err)
		awaitReady()
	}
}

func TestWaitSurvivesAPIServerRestart(t *testing.T) {
	t.Parallel()
	kubeconfig, restart := ownAPIServer(t, "")
	run := e2e.Play{Env: map[string]string{"KUBECONFIG": kubeconfig}, Vars: map[string]any{"ns": "kube-system"}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s:
        definition: {kind: Service, metadata: {name: patient, namespace: "{{ ns }}"}, spec: {clusterIP: None}}
        wait: true
        wait_timeout: 150
        wait_condition: {type: Ready}
      register: waited
    - assert:
        that: waited.result.status.conditions[0].type == 'Ready' and waited.duration < 150
`}.Start(t)
	run.Await(t, "patient") // The wait's first line of progress.
	restart()

	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	testfaults.Must(t, err)
	_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Services("kube-system").
		Patch(t.Context(), "patient", types.MergePatchType, []byte(readyAt(0)), metav1.PatchOptions{}, "status")
	testfaults.Must(t, err)
	if output, code := run.Wait(t); code != 0 {
		t.Fatalf("the wait did not outlast the restart:\n%s", output)
	}
}
