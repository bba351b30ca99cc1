//go:build integration

package objects

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

// writeConfigFiles fills dir with text, binary, hidden, empty and linked files for k8s_config to read, and returns dir.
func writeConfigFiles(t *testing.T, dir string) string {
	t.Helper()
	for name, content := range map[string]string{
		"conf/app.ini": "\uFEFFa = {{ 1 + 1 }}\r\nü\n", "conf/.hidden": "dummy-hidden", "conf/empty": "", "conf/zeros": "\x00\x00",
		"conf/logo.png": "\x89PNG\xff\x00", "conf/sub/deep": "left out", "more/extra": "dummy-extra\n\n",
		"key.der": "\x30\x82\xfe\r\n", "plain.txt": "dummy-plain",
		"app.env": "\uFEFF# note\r\n\r\n  A=dummy=b # c \r\nQUOTED=\"x y\"\nEMPTY=\nFROM_TASK\nlast.one=é",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, link := range []string{"conf/link", "alias.txt"} {
		if err := os.Symlink(filepath.Join(dir, "plain.txt"), filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestConfigFromVaultedFilesMatchesKubectl(t *testing.T) {
	t.Parallel()
	plain := writeConfigFiles(t, t.TempDir())
	roles := filepath.Join(t.TempDir(), "a=b")
	files := writeConfigFiles(t, filepath.Join(roles, "app", "files"))
	encrypt := []string{"ansible-vault", "encrypt"}
	for _, name := range []string{"conf/logo.png", "conf/empty", "more/extra", "key.der", "app.env"} {
		encrypt = append(encrypt, filepath.Join(files, name))
	}
	e2e.Play{Command: encrypt}.Pass(t)
	if err := os.CopyFS(filepath.Join(roles, "app", "tasks"), os.DirFS("../testdata/settings/tasks")); err != nil {
		t.Fatal(err)
	}

	env := map[string]string{"FROM_TASK": "dummy-inherited", "ANSIBLE_ROLES_PATH": roles}
	kubectl := func(kind []string, flags ...string) (object map[string]any) {
		command := append([]string{testenv.Executable("cluster", "kubectl"), "create"}, kind...)
		output := e2e.Play{Command: append(command, "x", "--dry-run=client", "--output=json"), Args: flags, Env: env}.Pass(t)
		if err := json.Unmarshal([]byte(output), &object); err != nil {
			t.Fatalf("%v:\n%s", err, output)
		}
		return object
	}
	// kubectl cannot combine env files with other sources.
	made := map[string]any{}
	for name, kind := range map[string][]string{"ConfigMap": {"configmap"}, "Secret": {"secret", "generic"}} {
		made[name+"-env"] = kubectl(kind, "--from-env-file="+plain+"/app.env")
		made[name+"-files"] = kubectl(kind,
			"--from-file="+plain+"/conf", "--from-file="+plain+"/more", "--from-file=renamed="+plain+"/key.der",
			"--from-file="+plain+"/alias.txt", "--from-literal=word=dummy-literal", "--from-literal=port=80", "--from-literal=debug=true")
	}
	encoded, err := json.Marshal(made)
	if err != nil {
		t.Fatal(err)
	}
	output := e2e.Play{
		Text: "[{hosts: localhost, gather_facts: false, roles: [app]}]", Env: env,
		Vars: map[string]any{"kubectl_made": base64.StdEncoding.EncodeToString(encoded)},
	}.Pass(t)
	e2e.WantText(t, output, "is a link")
}

func TestConfigFollowsSourcesAndMasksSecrets(t *testing.T) {
	t.Parallel()
	output := e2e.Play{File: "../testdata/settings/config.yml", Args: []string{"--diff", "-vvv"}, Vars: map[string]any{
		"config_dir": writeConfigFiles(t, t.TempDir()), "large": e2e.TempFile(t, "large", strings.Repeat("x", 1<<20)),
		"word": "dummy-first-word", "other": "dummy-other-word",
	}}.Pass(t)
	e2e.WantText(t, output, "+++ after: ConfigMap test-", `+        "colour": "blue"`, `+        "password": "******** (after)"`)
	for _, secret := range []string{"dummy-first-word", "dummy-other-word"} {
		e2e.WantNoText(t, output, secret, base64.StdEncoding.EncodeToString([]byte(secret)))
	}
}

func TestConfigMasksValuesInServerError(t *testing.T) {
	t.Parallel()
	front := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method != http.MethodPost {
			server.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		_ = json.NewEncoder(w).Encode(metav1.Status{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: http.StatusBadRequest,
			Message: `policy dislikes q7z and "dummy\nlines" in ` + string(body),
		})
	})
	output := e2e.Play{Vars: map[string]any{"front": front, "values": map[string]string{"pin": "q7z", "text": "dummy\nlines"}}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubeplay.core.k8s_config:
        {host: "{{ front }}", validate_certs: false, namespace: "{{ ns }}", kind: Secret, name: x, literals: "{{ values }}"}
`}.Fail(t)
	e2e.WantText(t, output, "policy dislikes ******** and")
	e2e.WantNoText(t, output, "q7z", "cTd6", "dummy", "ZHVtbXk")
}

func TestTokenLogsInAsItsAccount(t *testing.T) {
	t.Parallel()
	e2e.Play{File: "../testdata/settings/token.yml"}.Pass(t)
}
