//go:build integration && !nopods

package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

func TestWebAppExampleIsIdempotent(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	example := e2e.Play{
		File: "../../examples/web-app.yml",
		Vars: map[string]any{"ns": namespace, "app_namespace": namespace},
		// kubeplay needs no kubectl, nor any other executable.
		Env: map[string]string{"PATH": t.TempDir()},
	}
	e2e.WantText(t, example.Pass(t), "changed=3 ", "2 pods are behind")

	ready := e2e.Play{
		Command: []string{testenv.Executable("cluster", "kubectl"), "get", "deployment/storefront"},
		Args:    []string{"--namespace", namespace, "--output", "jsonpath=ready={.status.readyReplicas}"},
	}
	e2e.WantText(t, ready.Pass(t), "ready=2")

	e2e.WantText(t, example.Pass(t), "changed=0 ")
}

func TestReleaseExampleRollsBackBrokenVersion(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	project := t.TempDir()
	testfaults.Must(t, os.CopyFS(project, os.DirFS("../../examples/release")))
	release := func(args ...string) e2e.Play {
		return e2e.Play{
			File: filepath.Join(project, "release.yml"),
			Args: args,
			Vars: map[string]any{"ns": namespace, "app_namespace": namespace, "app_replicas": 1},
		}
	}
	kubectl := func(args ...string) string {
		return e2e.Play{Command: []string{testenv.Executable("cluster", "kubectl"), "--namespace", namespace}, Args: args}.Pass(t)
	}
	template := func() string { return kubectl("get", "deployment/shop", "--output=jsonpath={.spec.template}") }

	e2e.WantText(t, release("-v").Pass(t), "changed=5 ", `"log": "Migrating to 1.0.0\n"`, `"status": 200`)
	e2e.WantText(t, release().Pass(t), "changed=0 ")

	first := template()
	e2e.WantText(t, release("-v", "-e", "app_version=1.1.0 rotate_session_key=true").Pass(t), "changed=3 ", `"log": "Migrating to 1.1.0\n"`)
	working := template()
	e2e.WantText(t, working, `"1.1.0"`, "shop-settings-", "shop-site-", "checksum/session")
	e2e.WantNoText(t, working, regexp.MustCompile(`sum-\w+`).FindString(first))

	// The probe checks another port, so these pods never become ready.
	testfaults.Must(t, os.WriteFile(filepath.Join(project, "files", "shop.env"), []byte("HTTP_PORT=9000\nDATABASE_NAME=shop\n"), 0o600))
	broken := release("-e", "app_version=1.2.0 app_rollout_timeout=1").Fail(t)
	e2e.WantText(t, broken, "Timed out waiting on resource", "The task was rolled back", "Restored: Deployment")
	if restored := template(); restored != working {
		t.Errorf("the pod template is\n%s\nwant\n%s", restored, working)
	}
	kubectl("rollout", "status", "deployment/shop") // The short timeout may have ended the rollback's own wait.
	e2e.WantText(t, kubectl("get", "deployment/shop", "--output=jsonpath=pods={.status.replicas} ready={.status.readyReplicas}"),
		"pods=1 ready=1")
}
