//go:build integration

package helm

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
	"kubeplay/tests/rig/testserver"
)

func TestServerSideCheckModeAndDrift(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		file, serverSide, warns string
	}{
		"server_side":                  {file: "server-side.yml", warns: "force_conflicts has no effect"},
		"check mode":                   {file: "check.yml", warns: `no matches for kind "Later"`},
		"drift with client-side apply": {"drift.yml", "false", "unknown field"},
		"drift with server-side apply": {"drift.yml", "true", "has drifted in"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			output := e2e.Play{File: "../testdata/helm/" + c.file, Vars: map[string]any{"server_side": c.serverSide}}.Pass(t)
			e2e.WantText(t, output, c.warns)
		})
	}
}

// interopVars returns the variables of a playbook that runs the real Helm 3 and Helm 4 on familyChart.
func interopVars() map[string]any {
	return map[string]any{
		"helm3": testenv.Executable("helm-3", "helm"),
		"helm4": testenv.Executable("helm-4", "helm"),
		"chart": familyChart(),
	}
}

func TestRerunPreservesRelease(t *testing.T) {
	t.Parallel()
	e2e.Play{File: "../testdata/helm/rerun.yml", Vars: interopVars()}.Pass(t)
}

func TestReuseValuesMatchesHelm3(t *testing.T) {
	t.Parallel()
	e2e.Play{File: "../testdata/helm/reuse.yml", Vars: interopVars()}.Pass(t)
}

func TestPostRendererInputMatchesHelm3(t *testing.T) {
	t.Parallel()
	run := releasePlay(testcluster.Namespace(t), `
- ansible.builtin.copy: {dest: "{{ renderer }}", content: "#!/bin/sh\ntee \"$0.$WHO\"", mode: "0700"}
- ansible.builtin.command: {argv: ["{{ helm3 }}", template, one, "{{ chart }}", --post-renderer, "{{ renderer }}"]}
  environment: {WHO: theirs}
- kubeplay.core.helm: {post_renderer: "{{ renderer }}"}
  environment: {WHO: ours}
- ansible.builtin.command: {argv: [diff, "{{ renderer }}.theirs", "{{ renderer }}.ours"]}
`)
	run.Vars["helm3"] = interopVars()["helm3"]
	run.Vars["renderer"] = filepath.Join(t.TempDir(), "renderer")
	run.Pass(t)
}

// givenPlay returns a releasePlay for the chart named given, which renders each template in its value objects.
func givenPlay(t *testing.T, tasks string) e2e.Play {
	t.Helper()
	run := releasePlay(testcluster.Namespace(t), tasks)
	run.Vars["chart"] = filepath.Join(familyChart(), "..", "given")
	return run
}

func TestLargeReleaseLimitsConcurrencyAndMessageSize(t *testing.T) {
	t.Parallel()
	var inFlight, peak atomic.Int32
	front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method != http.MethodGet {
			now := inFlight.Add(1)
			defer inFlight.Add(-1)
			peak.Store(max(peak.Load(), now))
			time.Sleep(20 * time.Millisecond)
		}
		cluster.ServeHTTP(w, r)
	})
	const many = `{{ range until 150 }}` +
		`{{ printf "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s%d}}" $.Values.prefix . }}{{ end }}`
	run := givenPlay(t, fmt.Sprintf(`
- kubeplay.core.helm: {values: {objects: [!unsafe '%[1]s'], prefix: good}}
- kubeplay.core.helm: {state: absent}
- kubeplay.core.helm: {values: {objects: [!unsafe '%[1]s'], prefix: Bad}}
  register: bad
  failed_when: "'and 140 more errors' not in bad.msg or bad.msg | length > 10000"
- kubeplay.core.helm: {values: {objects: [!unsafe '{{ fail (repeat 3000000 "x") }}']}}
  register: long
  failed_when: "'bytes are left out' not in long.msg or (long.msg ~ long.stderr) | length > 70000"
`, many))
	run.Env = map[string]string{"KUBECONFIG": e2e.KubeconfigFile(t, front.Cluster(), map[string]any{"token": "dummy"})}
	run.Pass(t)
	// A handler may still be counted just after its response has arrived.
	if peak.Load() < 2 || peak.Load() > 32 {
		t.Errorf("%d writes were in flight at once, want some and about 16 at most", peak.Load())
	}
}

func TestChartStackOverflowFailsOnlyItsTask(t *testing.T) {
	t.Parallel()
	run := givenPlay(t, `
- kubeplay.core.helm:
    values:
      objects: [!unsafe '{{ $d := dict }}{{ if eq .Release.Name "bad" }}{{ $_ := set $d "a" $d }}{{ $d }}{{ end }}']
`)
	run.Inventory = "bad ansible_connection=local\ngood[1:3] ansible_connection=local"
	output := run.Fail(t)
	e2e.WantText(t, output, "limit of 256 MiB of stack")
	if strings.Count(output, "changed=1 ") != 3 || strings.Count(output, "failed=1 ") != 1 {
		t.Errorf("only one host should have failed:\n%s", output)
	}
}

func TestURLCredentialsAreMasked(t *testing.T) {
	t.Parallel()
	server := strings.TrimPrefix(testserver.StartChartRepository(t, testserver.WithoutLogin).URL, "http://")
	logins := []string{"planted-token", "me:planted/password", "me:a/b@planted", "me:planted%2Fword", "me:x planted word", "me:123/planted"}
	output := e2e.Play{Args: []string{"-vvv", "--diff"}, Vars: map[string]any{"logins": logins, "server": server}, Text: `
- hosts: localhost
  gather_facts: false
  ignore_errors: true
  vars: {url: "http://{{ logins[item] }}@{{ server }}", each: "{{ range(logins | length) | list }}"}
  tasks:
    - {kubeplay.core.helm_repository: {name: "r{{ item }}", url: "{{ url }}"}, loop: "{{ each }}"}
    - {kubeplay.core.helm_repository: {name: r0, url: "{{ url }}/other"}, loop: "{{ each }}"}
    - {kubeplay.core.helm_pull: {chart_ref: web, repo_url: "{{ url }}", destination: "{{ lookup('env', 'HOME') }}"}, loop: "{{ each }}"}
    - {kubeplay.core.helm_pull: {chart_ref: "{{ url }}/web.tgz", destination: "{{ lookup('env', 'HOME') }}"}, loop: "{{ each }}"}
    - {kubeplay.core.helm_template: {chart_ref: web, chart_repo_url: "{{ url }}"}, loop: "{{ each }}"}
    - {kubeplay.core.helm: {name: web, namespace: "{{ ns }}", chart_ref: "{{ url }}/web.tgz"}, loop: "{{ each }}"}
    - {kubeplay.core.helm: {name: web, namespace: "{{ ns }}", chart_ref: web, values_files: ["{{ url }}/v.yml"]}, loop: "{{ each }}"}
    - {kubeplay.core.helm_plugin: {plugin_path: "{{ url }}/plugin.tgz"}, loop: "{{ each }}"}
`}.Pass(t)
	e2e.WantText(t, output, "http://***@"+server, "ignored=8")
	e2e.WantNoText(t, output, "planted")
}
