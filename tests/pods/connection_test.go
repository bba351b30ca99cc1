//go:build integration && !nopods

package pods

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
)

// inPods returns a play for a playbook of testdata/connection, whose hosts use the kubectl connection.
// It restores Ansible's defaults for the interpreter and the remote temporary directory.
func inPods(name, hosts string) e2e.Play {
	return e2e.Play{
		File: "../testdata/connection/" + name + ".yml",
		Env:  map[string]string{"ANSIBLE_PYTHON_INTERPRETER": "auto_silent", "ANSIBLE_REMOTE_TMP": ""},
		Inventory: "[pods]\n" + hosts + `
[pods:vars]
ansible_connection=kubectl
ansible_kubectl_namespace="{{ ns }}"
`,
	}
}

func TestConnectionOptions(t *testing.T) {
	t.Parallel()
	var viaFront atomic.Int32
	front := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		viaFront.Add(1)
		server.ServeHTTP(w, r)
	})
	p := inPods("options", `
mypod want=^first ansible_connection=kubernetes ansible_kubernetes_namespace="{{ ns }}" ansible_kubernetes_container=first`+
		` ansible_kubernetes_extra_args="-s `+front+`"
annotated want=^master ansible_host=mypod ansible_user=alice
inline want=^master ansible_host=mypod ansible_user=bob ansible_kubectl_kubeconfig="{{ inline }}"`+
		` ansible_kubectl_local_env_vars="{{ lost }}"
flags want=^master ansible_connection=oc ansible_oc_pod=mypod ansible_oc_namespace=wrong ansible_oc_extra_args="-n {{ ns }} --v=2"
environment want="/no/such/kubeconfig" ansible_kubectl_local_env_vars="{{ lost }}"
absent want="Pod .*/absent not found"
container want="no container third" ansible_host=mypod ansible_kubectl_container=third
forbidden want="nobody.*pods/exec" ansible_host=mypod ansible_kubectl_container=master ansible_kubectl_extra_args="--as nobody"
shell want="no shell at /bin/bash" ansible_host=mypod ansible_shell_executable=/bin/bash
flag want="--stdin is not one of" ansible_kubectl_extra_args="--token=s3cret-token --stdin"
`)
	kubeconfig, err := os.ReadFile(testcluster.Kubeconfig(t))
	if err != nil {
		t.Fatal(err)
	}
	var inline map[string]any
	if err := yaml.Unmarshal(kubeconfig, &inline); err != nil {
		t.Fatal(err)
	}
	p.Vars = map[string]any{"inline": inline, "lost": map[string]string{"KUBECONFIG": "/no/such/kubeconfig"}}
	p.Args = []string{"-vvv"}
	// The install ran with the parent directory of its collections as HOME.
	p.Env["ANSIBLE_CONNECTION_PLUGINS"] = filepath.Join(e2e.Installed(t).Collections, "../.ansible/plugins/connection")
	output := p.Pass(t)

	e2e.WantText(t, output, "--v in extra_args has no effect")
	e2e.WantNoText(t, output, "s3cret-token", "Failed to create temporary directory")
	if count := strings.Count(output, "ansible_user and remote_user have no effect"); count != 1 {
		t.Errorf("ansible_user got %d warnings", count)
	}
	if viaFront.Load() == 0 {
		t.Error("-s did not choose the server")
	}
}

func TestConnectionExplainsUnsuitableImage(t *testing.T) {
	t.Parallel()
	output := inPods("obstacles", `
busybox want="Python is missing"
shell want="Python is missing"
sealed want="Nothing is writable"
`).Pass(t)
	e2e.WantText(t, output, "Without Python, `raw` works")
	e2e.WantNoText(t, output, "Failed to create temporary directory")
}

func TestConnectionBecomeSendsPasswordOnlyWhenPrompted(t *testing.T) {
	t.Parallel()
	const su = " ansible_host=box ansible_become_method=su ansible_become_exe=/tools/su"
	const sudo = " ansible_host=box ansible_become_exe=/tools/sudo"
	const password = " ansible_become_password=open-sesame"
	output := inPods("become", strings.Join([]string{
		`su want=^0$` + su + password,
		`wrong want="Incorrect su password" ansible_become_password=not-this-one` + su,
		`none want="Missing su password"` + su,
		`sudo want=^1000$` + sudo + password,
		`unasked want=^1000$ ansible_become_user=app` + sudo + password,
		`unread want="Python is missing" ansible_python_interpreter=/no/python3` + sudo + password,
		`absent want="sudo: not found" ansible_host=box`,
	}, "\n")).Pass(t)
	e2e.WantNoText(t, output, "open-sesame", "not-this-one")
}

func TestConnectionOptionsMatchInterface(t *testing.T) {
	t.Parallel()
	type option struct {
		Default            any
		Aliases, Env, Vars []any
	}
	var spec struct {
		Connection map[string]struct{ Options map[string]option }
	}
	text, err := os.ReadFile("../../internal/module/testdata/interface.yml")
	if err == nil {
		err = yaml.Unmarshal(text, &spec)
	}
	if err != nil || len(spec.Connection) != 2 {
		t.Fatalf("found %d connections: %v", len(spec.Connection), err)
	}
	var pages map[string]struct {
		Doc struct{ Options map[string]option }
	}
	output := e2e.Play{Command: []string{"ansible-doc", "--json", "-t", "connection", "kubeplay.core.kubectl", "kubeplay.core.oc"}}.Pass(t)
	if err := yaml.Unmarshal([]byte(output), &pages); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	for name, plugin := range spec.Connection {
		ours := pages["kubeplay.core"+filepath.Ext(name)].Doc.Options
		for _, own := range []string{"debug_image", "stream_lifetime"} {
			delete(ours, filepath.Ext(name)[1:]+"_"+own)
		}
		delete(ours, "pipelining")
		// ansible-doc gives each variable as {name: NAME}, and the spec as NAME.
		for _, documented := range ours {
			for _, entries := range [][]any{documented.Env, documented.Vars} {
				for i, entry := range entries {
					entries[i] = entry.(map[string]any)["name"]
				}
			}
		}
		if diff := cmp.Diff(plugin.Options, ours); diff != "" {
			t.Errorf("%s (-spec +ours):\n%s", name, diff)
		}
	}
}
