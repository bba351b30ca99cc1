//go:build integration

package setup

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

// findings are the doctor's checks by name. They are plain maps, so that a renamed key fails the tests.
type findings map[string]map[string]string

var checkNames = []string{
	"ansible", "kubeplay.core", "kubernetes.core", "community.kubernetes", "community.okd", "redhat.openshift", "imports",
	"kubeconfig", "context", "server", "credential", "identity", "namespace", "list", "patch", "scale", "exec",
}

// examine runs the doctor, and holds its report to what is promised of every report.
func examine(t *testing.T, folder string, env map[string]string, flags ...string) findings {
	t.Helper()
	output, code := e2e.InDirectory(folder, env, append([]string{e2e.Installed(t).Binary, "doctor", "--json"}, flags...)...).Start(t).Wait(t)
	var report struct {
		OK     *bool               `json:"ok"`
		Checks []map[string]string `json:"checks"`
	}
	if err := json.Unmarshal([]byte(output), &report); err != nil || report.OK == nil {
		t.Fatalf("this is no report (%v):\n%s", err, output)
	}
	e2e.WantNoText(t, output, "planted")
	found := findings{}
	names := []string{}
	wantCode := 0
	for _, check := range report.Checks {
		found[check["name"]] = check
		names = append(names, check["name"])
		if check["status"] == "problem" {
			wantCode = 1
		}
		faulty := check["status"] == "problem" || check["status"] == "warning"
		if faulty != (check["remedy"] != "") || !slices.Equal(slices.Sorted(maps.Keys(check)), []string{"detail", "name", "remedy", "status", "value"}) {
			t.Errorf("a check lacks a key or a remedy, or has one too many: %v", check)
		}
	}
	if !slices.Equal(names, checkNames) || code != wantCode || *report.OK != (code == 0) {
		t.Errorf("the checks, or the status %d, are wrong:\n%s", code, output)
	}
	return found
}

// want compares the statuses of consecutive checks, from the first that is named.
func (f findings) want(t *testing.T, first, statuses string) {
	t.Helper()
	for i, status := range strings.Fields(statuses) {
		if check := f[checkNames[slices.Index(checkNames, first)+i]]; check["status"] != status {
			t.Errorf("want %s, got %v", status, check)
		}
	}
}

func (f findings) says(t *testing.T, name string, texts ...string) {
	t.Helper()
	e2e.WantText(t, f[name]["value"]+"\n"+f[name]["detail"]+"\n"+f[name]["remedy"], texts...)
}

func TestDoctorPassesAHealthySetupAndWritesNothing(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	namespace := testcluster.Namespace(t)
	env := map[string]string{"HOME": home, "TMPDIR": home}
	found := examine(t, home, env, "--namespace", namespace)
	found.want(t, "ansible", strings.Repeat("ok ", len(checkNames)))
	found.says(t, "ansible", testenv.Executable(testenv.Newest, "ansible-playbook"), "Ansible 2.20")
	found.says(t, "kubernetes.core", e2e.Installed(t).Collections, "drop-in")
	found.says(t, "kubeconfig", testcluster.Kubeconfig(t))
	found.says(t, "server", testfaults.Admin(t).Host, "Kubernetes v1.")
	found.says(t, "identity", "system:authenticated")
	found.says(t, "namespace", namespace)

	text := e2e.InDirectory(home, env, e2e.Installed(t).Binary, "doctor", "-n", "never-made").Pass(t)
	e2e.WantText(t, text, "ok       exec                  create pods/exec\n", "It does not exist.", "Remedy: Check the spelling", "Problems: 0. Warnings: 1. Skipped: 0.")
	if entries, err := os.ReadDir(home); err != nil || len(entries) > 0 {
		t.Errorf("the doctor left %v (%v)", entries, err)
	}
	e2e.WantText(t, e2e.InDirectory(home, nil, e2e.Installed(t).Binary, "doctor", "--context", "").Fail(t), "--context is empty")
}

func writeCollection(t *testing.T, path, name, version string) string {
	t.Helper()
	folder := filepath.Join(path, "ansible_collections", name)
	testfaults.Must(t, os.MkdirAll(folder, fs.ModePerm))
	testfaults.File(t, folder, "MANIFEST.json", map[string]any{"collection_info": map[string]any{"version": version}})
	return folder
}

func TestDoctorFindsAShadowedDropInAndItsRemedyWorks(t *testing.T) {
	t.Parallel()
	project := filepath.Join(t.TempDir(), "Ann's project")
	early := t.TempDir()
	beside := writeCollection(t, filepath.Join(project, "collections"), "kubernetes/core", "6.1.0")
	configured := writeCollection(t, early, "community/okd", "5.0.0")
	env := map[string]string{
		"ANSIBLE_CONFIG": "", "ANSIBLE_COLLECTIONS_PATH": "", "PROGRAM": e2e.Installed(t).Binary,
	}
	testfaults.File(t, project, "ansible.cfg", "[defaults]\ncollections_path = "+early+":"+e2e.Installed(t).Collections+"\n")

	found := examine(t, project, env)
	found.want(t, "ansible", "ok ok problem ok problem ok ok ok ok ok")
	found.says(t, "kubernetes.core", beside, "version 6.1.0", "shadows kubeplay's drop-in", e2e.Installed(t).Collections)
	found.says(t, "community.okd", configured, "version 5.0.0")

	// Ansible agrees that the drop-in is shadowed, and no longer once the remedy has been pasted into a shell.
	playbook := testfaults.File(t, project, "site.yml", "- {hosts: localhost, tasks: [kubernetes.core.k8s_info: {kind: Pod}]}")
	syntax := e2e.InDirectory(project, env, "ansible-playbook", "--syntax-check", playbook)
	e2e.WantText(t, syntax.Fail(t), "kubernetes.core.k8s_info")
	remedy := strings.Split(found["kubernetes.core"]["remedy"], "`")[1]
	e2e.InDirectory(project, env, "sh", "-c", `"$PROGRAM"`+strings.TrimPrefix(remedy, "kubeplay")).Pass(t)
	syntax.Pass(t)
	examine(t, project, env).want(t, "ansible", "ok ok ok ok ok")
}

func TestDoctorNamesWhatIsMissingFromAnInstallation(t *testing.T) {
	t.Parallel()
	path := t.TempDir()
	env := map[string]string{"ANSIBLE_COLLECTIONS_PATH": path}
	writeCollection(t, path, "kubernetes/core", "6.1.0")
	examine(t, path, env).want(t, "ansible", "ok problem warning ok ok ok")

	writeCollection(t, path, "kubeplay/core", "0.0.1")
	found := examine(t, path, env)
	found.want(t, "ansible", "ok warning warning")
	found.says(t, "kubeplay.core", "version 0.0.1", "--collections-path "+path)

	env["ANSIBLE_CONFIG"] = e2e.TempFile(t, "ansible.cfg", "token = planted-in-the-settings\n")
	examine(t, path, env).want(t, "ansible", "problem skipped skipped skipped skipped skipped skipped ok ok ok ok ok")
}

func TestDoctorReportsTheClusterThatATaskUses(t *testing.T) {
	t.Parallel()
	fronts := map[string]*testfaults.Front{"first": testfaults.NewFront(t, nil), "last": testfaults.NewFront(t, nil)}
	file := func(name string) string {
		return testfaults.File(t, t.TempDir(), name, testfaults.Kubeconfig(name, fronts[name].Cluster(), map[string]any{"token": "planted-" + name}))
	}
	both := file("first") + ":" + file("last")
	arguments := e2e.TempFile(t, "arguments", "{kind: Namespace, name: default}")
	for _, c := range []struct {
		env             map[string]string
		context, status string
		server          string
	}{
		{map[string]string{"KUBECONFIG": both}, "last", "warning", "last"},
		{map[string]string{"K8S_AUTH_KUBECONFIG": both, "K8S_AUTH_CONTEXT": "first"}, "first", "ok", "first"},
		{map[string]string{"K8S_AUTH_HOST": fronts["last"].URL, "K8S_AUTH_API_KEY": "planted-key", "K8S_AUTH_SSL_CA_CERT": fronts["last"].CAFile}, "", "ok", "last"},
	} {
		found := examineCluster(t, c.env)
		got := []string{found["context"]["value"], found["context"]["status"], found["server"]["value"]}
		if diff := cmp.Diff([]string{c.context, c.status, fronts[c.server].URL}, got); diff != "" {
			t.Error(diff)
		}
		before := fronts[c.server].Count("/namespaces/default")
		e2e.Play{Command: []string{e2e.Installed(t).Binary, "run", "k8s_info", arguments}, Env: c.env}.Pass(t)
		if fronts[c.server].Count("/namespaces/default") == before {
			t.Errorf("with %v, the task went to another server", c.env)
		}
	}
}

func TestDoctorFindsAnInstallForAnotherAnsible(t *testing.T) {
	t.Parallel()
	program := e2e.Installed(t).Binary
	path := t.TempDir()
	doctor := func(ansible, collections string) e2e.Play {
		return e2e.Play{Command: []string{program, "doctor"}, Ansible: ansible, Env: map[string]string{
			"ANSIBLE_COLLECTIONS_PATH": collections, "ANSIBLE_COLLECTIONS_PATHS": collections,
		}}
	}
	e2e.WantText(t, doctor(testenv.Legacy, e2e.Installed(t).Collections).Fail(t), "for Ansible 2.13 or later, and does not work on 2.9", "Problems: 5.")
	e2e.Play{Command: []string{program, "install", "--drop-in", "--collections-path", path}, Ansible: testenv.Legacy}.Pass(t)
	e2e.WantText(t, doctor(testenv.Legacy, path).Pass(t), "Ansible 2.9", "Problems: 0. Warnings: 0.")
	e2e.WantText(t, doctor(testenv.Newest, path).Fail(t), "for Ansible before 2.13, and does not work on 2.20", "Problems: 5.")
}
