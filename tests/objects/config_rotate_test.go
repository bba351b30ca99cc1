//go:build integration

package objects

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// secretsOf returns an administrator's client for the Secrets of a namespace.
func secretsOf(t *testing.T, namespace string) typedcorev1.SecretInterface {
	t.Helper()
	client, err := kubernetes.NewForConfig(testfaults.Admin(t))
	testfaults.Must(t, err)
	return client.CoreV1().Secrets(namespace)
}

func TestConfigChecksumPredictsRestarts(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	var output string
	run := func(exists bool, args ...string) {
		output += e2e.Play{
			File: "../testdata/settings/checksum.yml",
			Args: append(args, "--diff", "-vvv"),
			Vars: map[string]any{"ns": namespace, "exists": exists, "env_file": e2e.TempFile(t, "web.env", "a=one\nb=two\n")},
		}.Pass(t)
	}
	stored := func() *corev1.Secret {
		secret, err := secretsOf(t, namespace).Get(t.Context(), "web", metav1.GetOptions{})
		testfaults.Must(t, err)
		return secret
	}
	run(false, "--check")
	run(false)
	before := stored()
	run(true, "--check")
	run(true, "--check", "-e", "rotate_password=true")
	if stored().ResourceVersion != before.ResourceVersion {
		t.Error("--check wrote the Secret")
	}
	run(true, "-e", "rotate_password=true")
	after := stored()
	if bytes.Equal(after.Data["password"], before.Data["password"]) || !bytes.Equal(after.Data["token"], before.Data["token"]) {
		t.Errorf("%q became %q, want only a new password", before.Data, after.Data)
	}
	e2e.WantText(t, output, `"password": "******** (after)"`)
	for _, value := range [][]byte{before.Data["password"], after.Data["password"], after.Data["token"]} {
		e2e.WantNoText(t, output, string(value), base64.StdEncoding.EncodeToString(value))
	}
}

func TestConfigRotatesOnceDespiteFaults(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	secrets := secretsOf(t, namespace)
	old := func(name string) *corev1.Secret {
		return &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Immutable:  new(name == "immutable"),
			StringData: map[string]string{"password": "dummy-old", "token": "dummy-kept"},
		}
	}
	for _, name := range []string{"plain", "lost", "conflict", "rival", "lost-rival", "immutable"} {
		_, err := secrets.Create(t.Context(), old(name), metav1.CreateOptions{})
		testfaults.Must(t, err)
	}
	changes, err := secrets.Watch(t.Context(), metav1.ListOptions{})
	testfaults.Must(t, err)
	defer changes.Stop()

	// The first write to each Secret meets the fault that its name stands for. A create's path ends in "secrets".
	var written sync.Map
	front := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		name := path.Base(r.URL.Path)
		if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") {
			server.ServeHTTP(w, r)
			return
		}
		if _, again := written.LoadOrStore(name, true); again {
			server.ServeHTTP(w, r)
			return
		}
		isLost := name == "secrets" || strings.HasPrefix(name, "lost")
		if isLost {
			testfaults.ServeWithoutResponse(r, server)
		}
		if key := map[string]string{"conflict": "token", "rival": "password", "lost-rival": "password"}[name]; key != "" {
			theirs := old(name)
			theirs.StringData[key] = "dummy-theirs"
			if _, err := secrets.Update(t.Context(), theirs, metav1.UpdateOptions{}); err != nil {
				t.Error(err)
			}
		}
		if isLost {
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, r)
	})
	e2e.Play{Vars: map[string]any{"ns": namespace, "front": front}, Text: `
- hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubeplay.core.k8s: {namespace: "{{ ns }}", kind: Secret}
  vars:
    names: [plain, lost, conflict, rival, lost-rival, new]
  tasks:
    - kubeplay.core.k8s_config:
        {host: "{{ front }}", validate_certs: false, name: "{{ item }}", generate: {password: {rotate: true}, token: }}
      loop: "{{ names }}"
      register: rotated
    - kubeplay.core.k8s_config: {name: "{{ item }}", generate: {password: , token: }}
      loop: "{{ names }}"
      register: stored
    - kubeplay.core.k8s_config: {name: immutable, generate: {password: {rotate: true}, token: }}
      register: rejected
      failed_when: rejected is changed or 'checksum' in rejected or 'is immutable' not in rejected.msg
    - assert:
        that:
          - rotated.results | map(attribute='changed') | list == [true, true, true, false, true, true]
          - rotated.results | map(attribute='checksum') | list == stored.results | map(attribute='checksum') | list
          - stored is not changed
`}.Pass(t)

	// Each history lists every version of a Secret as password/token. The Secret named end marks the last event.
	_, err = secrets.Create(t.Context(), old("end"), metav1.CreateOptions{})
	testfaults.Must(t, err)
	describe := func(value []byte) string {
		if len(value) == 32 {
			return "drawn"
		}
		return strings.TrimPrefix(string(value), "dummy-")
	}
	histories := map[string][]string{}
	for event := range changes.ResultChan() {
		secret, isSecret := event.Object.(*corev1.Secret)
		if !isSecret || secret.Name == "end" {
			break
		}
		histories[secret.Name] = append(histories[secret.Name], describe(secret.Data["password"])+"/"+describe(secret.Data["token"]))
	}
	for name, want := range map[string]string{
		"plain":      "old/kept drawn/kept",
		"lost":       "old/kept drawn/kept",
		"conflict":   "old/kept old/theirs drawn/theirs",
		"rival":      "old/kept theirs/kept",
		"lost-rival": "old/kept drawn/kept theirs/kept",
		"new":        "drawn/drawn",
		"immutable":  "old/kept",
	} {
		if got := strings.Join(histories[name], " "); got != want {
			t.Errorf("%s: the versions are %q, want %q", name, got, want)
		}
	}
}
