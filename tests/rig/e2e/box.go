package e2e

import (
	"strings"
	"testing"
	"time"

	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// createBox is the playbook that creates the pod of a Box.
const createBox = `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s:
        wait: true
        strict: true
        definition:
          kind: Pod
          metadata: {name: box, namespace: "{{ ns }}"}
          spec:
            terminationGracePeriodSeconds: 0
            volumes: [{name: small, emptyDir: {medium: Memory, sizeLimit: 1Mi}}, {name: work, emptyDir: {}}]
            containers:
              - &root
                name: root
                image: registry.test/busybox:1
                command: [sleep, "7200"]
                securityContext: {readOnlyRootFilesystem: true}
                volumeMounts: [{name: small, mountPath: /small}, {name: work, mountPath: /work}]
              - {<<: *root, name: user, securityContext: {runAsUser: 1000060000}}
              - {<<: *root, name: shell, image: "registry.test/shell:1"}
`

// Box is a running pod, named box, to copy files to and run commands in.
// Its containers share /work and the 1 MiB volume /small, so Root can inspect what the others did.
type Box struct {
	Root  pod.Container // busybox as root, with a read-only root filesystem
	User  pod.Container // busybox as an unprivileged user
	Shell pod.Container // an image with little more than sh and cat
}

// StartBox creates a Box in a fresh namespace, and returns once it is ready.
func StartBox(t *testing.T) Box {
	t.Helper()
	namespace := testcluster.Namespace(t)
	Play{Text: createBox, Vars: map[string]any{"ns": namespace}}.Pass(t)
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{KubeconfigPaths: []string{testcluster.Kubeconfig(t)}})
	testfaults.Must(t, err)
	container := func(name string) pod.Container {
		return pod.Container{Client: client, Namespace: namespace, Pod: "box", Name: name}
	}
	return Box{Root: container("root"), User: container("user"), Shell: container("shell")}
}

// Run runs a shell script in the Root container, expects success, and returns its stdout.
func (b Box) Run(t *testing.T, script string, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	argv := append([]string{"sh", "-ec", script, "sh"}, args...)
	code, err := b.Root.Exec(t.Context(), pod.Command{Argv: argv, Stdout: &stdout, Stderr: &stderr})
	if err != nil || code != 0 {
		t.Fatalf("%s: status %d, %v: %s", script, code, err, &stderr)
	}
	return stdout.String()
}

// Await runs a script repeatedly until it prints want, and fails the test after a minute.
// Use it for what the pod does in the background, such as cleaning up after a lost connection.
func (b Box) Await(t *testing.T, script, want string) {
	t.Helper()
	var got string
	printed := Eventually(time.Minute, func() bool {
		// The script may fail, since a file can vanish while it is being read.
		got = b.Run(t, "("+script+") 2>&1 || true")
		return got == want
	})
	if !printed {
		t.Fatalf("%s printed %.200q, want %q", script, got, want)
	}
}
