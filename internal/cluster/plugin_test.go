//go:build integration

package cluster

import (
	"context"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"kubeplay/tests/rig/testfaults"
)

const numberedToken = `respond "{\"token\":\"token-$RUN\"}"`

func TestPluginFailureMessages(t *testing.T) {
	front := testfaults.NewFront(t, nil)
	for name, c := range map[string]struct {
		script string
		exec   object
		texts  []string
	}{
		"it fails":   {script: "echo hush; echo SSO expired >&2; exit 255", texts: []string{"`sh`", "exit code 255", "SSO expired"}},
		"junk":       {script: "echo hush; echo oops >&2", texts: []string{"exit code 0", "not an ExecCredential", "oops"}},
		"no token":   {script: "respond {}", texts: []string{"neither a token nor"}},
		"a prompt":   {script: "read code </dev/tty || exit 1", texts: []string{"no terminal", "log in first"}},
		"a terminal": {exec: object{"interactiveMode": "Always"}, texts: []string{"needs a terminal", "log in first"}},
		"a version":  {exec: object{"apiVersion": "client.authentication.k8s.io/v9"}, texts: []string{"v9", "v1beta1"}},
		"a mismatch": {
			script: `respond '{"token":"hush"}'`,
			exec:   object{"apiVersion": "client.authentication.k8s.io/v1beta1"},
			texts:  []string{"returned apiVersion"},
		},
		"missing": {
			exec: object{
				"command":     "no-such-plugin",
				"args":        []any{"get-token", "--client-secret=hush", "-p", "hush2"},
				"installHint": "See the wiki",
			},
			texts: []string{"`no-such-plugin`", "not found", "See the wiki"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			plugin := testfaults.NewPlugin(t, c.script)
			maps.Copy(plugin.Exec, c.exec)
			_, err := newPool(t).Connect(t.Context(), inline(front.Cluster(), plugin.User()))
			wantError(t, err, c.texts...)
			wantHidden(t, err, "hush")
		})
	}
	want(t, "requests", front.Count(""), 0)
}

func TestPluginTimeoutKillsChildren(t *testing.T) {
	for _, cancelled := range []bool{false, true} {
		// The pipe ends only when no process is left to hold it.
		plugin := testfaults.NewPlugin(t, "echo Open this URL >&2; sleep 600 >held & wait")
		pipe := filepath.Join(plugin.Dir, "held")
		must(t, syscall.Mkfifo(pipe, 0o600))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		options := inline(object{"server": "https://a.test"}, plugin.User())
		options.RequestTimeout = 2 * time.Second
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			if held, err := os.Open(pipe); err == nil {
				if cancelled {
					cancel()
				}
				_, _ = io.ReadAll(held)
				_ = held.Close()
			}
		}()
		if _, err := newPool(t).Connect(ctx, options); cancelled {
			wantError(t, err, "canceled")
		} else {
			wantError(t, err, "within 2s (request_timeout)", "log in first", "Open this URL")
		}
		select {
		case <-ended:
		case <-time.After(30 * time.Second):
			t.Fatal("the plugin's child lives on")
		}
	}
}

func TestPluginRunsOnceForConcurrentTasks(t *testing.T) {
	front := testfaults.NewFront(t, echoAuthorization)
	plugin := testfaults.NewPlugin(t, "sleep 0.2; "+numberedToken)
	pool := newPool(t)
	var tasks sync.WaitGroup
	for range 20 {
		tasks.Go(func() { wantSent(t, connect(t, pool, inline(front.Cluster(), plugin.User())), "Bearer token-1") })
	}
	tasks.Wait()
	want(t, "runs", plugin.Runs(), 1)

	uncached := inline(front.Cluster(), plugin.User())
	uncached.NoCredentialCache = true
	for _, token := range []string{"Bearer token-2", "Bearer token-3"} {
		wantSent(t, connect(t, pool, uncached), token)
	}
}

func TestPluginV1alpha1RunsInKubeconfigDirectory(t *testing.T) {
	const version = "client.authentication.k8s.io/v1alpha1"
	front := testfaults.NewFront(t, echoAuthorization)
	dir := t.TempDir()
	tempFile(t, dir, "credential.json", object{"apiVersion": version, "kind": "ExecCredential", "status": object{"token": "old"}})
	user := object{"exec": object{"apiVersion": version, "command": "cat", "args": []any{"credential.json"}}}
	path := tempFile(t, dir, "config", testfaults.Kubeconfig("a", front.Cluster(), user))
	wantSent(t, connect(t, newPool(t), Options{KubeconfigPaths: []string{path}}), "Bearer old")
}

func TestPluginReceivesEnvAndExecInfo(t *testing.T) {
	plugin := testfaults.NewPlugin(t, `echo "$PROFILE $KUBERNETES_EXEC_INFO" >told; `+numberedToken)
	must(t, os.Symlink("/bin/sh", filepath.Join(plugin.Dir, "sh")))
	plugin.Exec["command"] = "./sh"
	plugin.Exec["provideClusterInfo"] = true
	plugin.Exec["env"] = []any{object{"name": "PROFILE", "value": "prod"}}
	cluster := object{"server": "https://a.test", "extensions": []any{
		object{"name": "client.authentication.k8s.io/exec", "extension": object{"audience": "us"}},
	}}
	path := tempFile(t, plugin.Dir, "config", testfaults.Kubeconfig("a", cluster, plugin.User()))
	connect(t, newPool(t), Options{KubeconfigPaths: []string{path}})
	told, err := os.ReadFile(filepath.Join(plugin.Dir, "told"))
	must(t, err)
	wantText(t, string(told), `prod {"kind":"ExecCredential"`, `"server":"https://a.test"`,
		`"config":{"audience":"us"}`, `"interactive":false`)
}

func TestUnauthorizedRenewsTheCredentialOnlyAFewTimes(t *testing.T) {
	front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Header.Get("Authorization") == "Bearer token-1" || r.URL.Path == "/never" {
			testfaults.Reject(w, http.StatusUnauthorized, "Unauthorized")
			return
		}
		echoAuthorization(w, r, cluster)
	})
	plugin := testfaults.NewPlugin(t, numberedToken)
	client := connect(t, newPool(t), inline(front.Cluster(), plugin.User()))
	wantSent(t, client, "Bearer token-2")
	for range 3 {
		_, err := get(t.Context(), client, "/never")
		wantError(t, err, "even when renewed")
	}
	want(t, "runs", plugin.Runs(), 2+4)

	dir := t.TempDir()
	client = connect(t, newPool(t), inline(front.Cluster(), object{"tokenFile": tempFile(t, dir, "token", "token-1")}))
	tempFile(t, dir, "token", "rotated")
	wantSent(t, client, "Bearer rotated")
}
