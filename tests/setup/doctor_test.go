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

// doctorChecks holds the checks of a doctor's report, by name. They are plain maps, so that a renamed JSON key fails the tests.
type doctorChecks map[string]map[string]string

// checkNames lists the checks of every report, in order.
var checkNames = []string{
	"ansible", "kubeplay.core", "kubernetes.core", "community.kubernetes", "community.okd", "redhat.openshift", "imports",
	"kubeconfig", "context", "server", "credential", "identity", "namespace", "list", "patch", "scale", "exec",
}

// runDoctor runs `kubeplay doctor --json` in dir, and returns its checks. It verifies what holds for every report:
// the order of the checks, their keys, a remedy for each warning or problem, the exit status, and that no planted secret shows.
func runDoctor(t *testing.T, dir string, env map[string]string, flags ...string) doctorChecks {
	t.Helper()
	command := append([]string{e2e.Installed(t).Binary, "doctor", "--json"}, flags...)
	output, code := e2e.InDirectory(dir, env, command...).Start(t).Wait(t)
	var report struct {
		OK     *bool               `json:"ok"`
		Checks []map[string]string `json:"checks"`
	}
	if err := json.Unmarshal([]byte(output), &report); err != nil || report.OK == nil {
		t.Fatalf("this is not a report (%v):\n%s", err, output)
	}
	e2e.WantNoText(t, output, "planted")
	found := doctorChecks{}
	names := []string{}
	wantCode := 0
	for _, check := range report.Checks {
		found[check["name"]] = check
		names = append(names, check["name"])
		if check["status"] == "problem" {
			wantCode = 1
		}
		needsRemedy := check["status"] == "problem" || check["status"] == "warning"
		hasRemedy := check["remedy"] != ""
		hasAllKeys := slices.Equal(slices.Sorted(maps.Keys(check)), []string{"detail", "name", "remedy", "status", "value"})
		if needsRemedy != hasRemedy || !hasAllKeys {
			t.Errorf("a check lacks a key or a remedy, or has one too many: %v", check)
		}
	}
	if !slices.Equal(names, checkNames) || code != wantCode || *report.OK != (code == 0) {
		t.Errorf("the checks, or the status %d, are wrong:\n%s", code, output)
	}
	return found
}

// wantStatuses compares the statuses of consecutive checks, starting at first, with a list separated by spaces.
func (c doctorChecks) wantStatuses(t *testing.T, first, statuses string) {
	t.Helper()
	for i, status := range strings.Fields(statuses) {
		if check := c[checkNames[slices.Index(checkNames, first)+i]]; check["status"] != status {
			t.Errorf("want %s, got %v", status, check)
		}
	}
}

// wantText fails the test unless each text is in the named check's value, detail or remedy.
func (c doctorChecks) wantText(t *testing.T, name string, texts ...string) {
	t.Helper()
	e2e.WantText(t, c[name]["value"]+"\n"+c[name]["detail"]+"\n"+c[name]["remedy"], texts...)
}

func TestDoctorHealthySetup(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	namespace := testcluster.Namespace(t)
	env := map[string]string{"HOME": home, "TMPDIR": home}
	found := runDoctor(t, home, env, "--namespace", namespace)
	found.wantStatuses(t, "ansible", strings.Repeat("ok ", len(checkNames)))
	found.wantText(t, "ansible", testenv.Executable(testenv.Newest, "ansible-playbook"), "Ansible 2.20")
	found.wantText(t, "kubernetes.core", e2e.Installed(t).Collections, "drop-in")
	found.wantText(t, "kubeconfig", testcluster.Kubeconfig(t))
	found.wantText(t, "server", testfaults.Admin(t).Host, "Kubernetes v1.")
	found.wantText(t, "identity", "system:authenticated")
	found.wantText(t, "namespace", namespace)

	text := e2e.InDirectory(home, env, e2e.Installed(t).Binary, "doctor", "-n", "never-made").Pass(t)
	e2e.WantText(t, text, "ok       exec                  create pods/exec\n", "It does not exist.", "Remedy: Check the spelling",
		"Problems: 0. Warnings: 1. Skipped: 0.")
	if entries, err := os.ReadDir(home); err != nil || len(entries) > 0 {
		t.Errorf("the doctor left %v (%v)", entries, err)
	}
	e2e.WantText(t, e2e.InDirectory(home, nil, e2e.Installed(t).Binary, "doctor", "--context", "").Fail(t), "--context is empty")
}

// writeCollection writes the manifest of a collection, such as kubernetes/core, under a collections path, and returns its directory.
func writeCollection(t *testing.T, path, name, version string) string {
	t.Helper()
	dir := filepath.Join(path, "ansible_collections", name)
	testfaults.Must(t, os.MkdirAll(dir, fs.ModePerm))
	testfaults.File(t, dir, "MANIFEST.json", map[string]any{"collection_info": map[string]any{"version": version}})
	return dir
}

func TestDoctorShadowedDropIn(t *testing.T) {
	t.Parallel()
	project := filepath.Join(t.TempDir(), "Ann's project")
	early := t.TempDir()
	adjacent := writeCollection(t, filepath.Join(project, "collections"), "kubernetes/core", "6.1.0")
	configured := writeCollection(t, early, "community/okd", "5.0.0")
	env := map[string]string{
		"ANSIBLE_CONFIG": "", "ANSIBLE_COLLECTIONS_PATH": "", "BINARY": e2e.Installed(t).Binary,
	}
	testfaults.File(t, project, "ansible.cfg", "[defaults]\ncollections_path = "+early+":"+e2e.Installed(t).Collections+"\n")

	found := runDoctor(t, project, env)
	found.wantStatuses(t, "ansible", "ok ok problem ok problem ok ok ok ok ok")
	found.wantText(t, "kubernetes.core", adjacent, "version 6.1.0", "shadows kubeplay's drop-in", e2e.Installed(t).Collections)
	found.wantText(t, "community.okd", configured, "version 5.0.0")

	// Ansible agrees that the drop-in is shadowed, and no longer once the remedy has been pasted into a shell.
	playbook := testfaults.File(t, project, "site.yml", "- {hosts: localhost, tasks: [kubernetes.core.k8s_info: {kind: Pod}]}")
	syntax := e2e.InDirectory(project, env, "ansible-playbook", "--syntax-check", playbook)
	e2e.WantText(t, syntax.Fail(t), "kubernetes.core.k8s_info")
	remedy := strings.Split(found["kubernetes.core"]["remedy"], "`")[1]
	e2e.InDirectory(project, env, "sh", "-c", `"$BINARY"`+strings.TrimPrefix(remedy, "kubeplay")).Pass(t)
	syntax.Pass(t)
	runDoctor(t, project, env).wantStatuses(t, "ansible", "ok ok ok ok ok")
}

func TestDoctorIncompleteInstallation(t *testing.T) {
	t.Parallel()
	path := t.TempDir()
	env := map[string]string{"ANSIBLE_COLLECTIONS_PATH": path}
	writeCollection(t, path, "kubernetes/core", "6.1.0")
	runDoctor(t, path, env).wantStatuses(t, "ansible", "ok problem warning ok ok ok")

	writeCollection(t, path, "kubeplay/core", "0.0.1")
	found := runDoctor(t, path, env)
	found.wantStatuses(t, "ansible", "ok warning warning")
	found.wantText(t, "kubeplay.core", "version 0.0.1", "--collections-path "+path)

	env["ANSIBLE_CONFIG"] = e2e.TempFile(t, "ansible.cfg", "token = planted-in-the-settings\n")
	runDoctor(t, path, env).wantStatuses(t, "ansible", "problem skipped skipped skipped skipped skipped skipped ok ok ok ok ok")
}

func TestDoctorReportsSameClusterAsTask(t *testing.T) {
	t.Parallel()
	fronts := map[string]*testfaults.Front{"first": testfaults.NewFront(t, nil), "last": testfaults.NewFront(t, nil)}
	file := func(name string) string {
		user := map[string]any{"token": "planted-" + name}
		return testfaults.File(t, t.TempDir(), name, testfaults.Kubeconfig(name, fronts[name].Cluster(), user))
	}
	both := file("first") + ":" + file("last")
	arguments := e2e.TempFile(t, "arguments", "{kind: Namespace, name: default}")
	byHost := map[string]string{
		"K8S_AUTH_HOST":        fronts["last"].URL,
		"K8S_AUTH_API_KEY":     "planted-key",
		"K8S_AUTH_SSL_CA_CERT": fronts["last"].CAFile,
	}
	for _, c := range []struct {
		env             map[string]string
		context, status string
		server          string
	}{
		{map[string]string{"KUBECONFIG": both}, "last", "warning", "last"},
		{map[string]string{"K8S_AUTH_KUBECONFIG": both, "K8S_AUTH_CONTEXT": "first"}, "first", "ok", "first"},
		{byHost, "", "ok", "last"},
	} {
		found := runDoctorOnCluster(t, c.env)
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

func TestDoctorInstallForOtherAnsibleVersion(t *testing.T) {
	t.Parallel()
	binary := e2e.Installed(t).Binary
	path := t.TempDir()
	doctor := func(ansible, collections string) e2e.Play {
		return e2e.Play{Command: []string{binary, "doctor"}, Ansible: ansible, Env: map[string]string{
			"ANSIBLE_COLLECTIONS_PATH": collections, "ANSIBLE_COLLECTIONS_PATHS": collections,
		}}
	}
	output := doctor(testenv.Legacy, e2e.Installed(t).Collections).Fail(t)
	e2e.WantText(t, output, "for Ansible 2.13 or later, and does not work on 2.9", "Problems: 5.")
	e2e.Play{Command: []string{binary, "install", "--drop-in", "--collections-path", path}, Ansible: testenv.Legacy}.Pass(t)
	e2e.WantText(t, doctor(testenv.Legacy, path).Pass(t), "Ansible 2.9", "Problems: 0. Warnings: 0.")
	e2e.WantText(t, doctor(testenv.Newest, path).Fail(t), "for Ansible before 2.13, and does not work on 2.20", "Problems: 5.")
}
