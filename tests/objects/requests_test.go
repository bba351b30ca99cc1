//go:build integration

package objects

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// countedTasks are the rows of the table of requests in docs/performance.md, in its order.
var countedTasks = []struct{ title, task string }{
	{"`k8s`", "k8s: {definition: '{{ web }}', name: merged}"},
	{"`k8s` with `apply`", "k8s: {definition: '{{ web }}', name: applied, apply: true}"},
	{"`k8s` with `server_side_apply`", "k8s: {definition: '{{ web }}', name: owned, apply: true, server_side_apply: {field_manager: me}}"},
	{"`k8s` with `force`", "k8s: {kind: ConfigMap, name: replaced, force: true}"},
	{"`k8s` with no `api_version`", "k8s: {kind: Role, name: unversioned}"},
	{"`k8s` of a custom kind", "k8s: {api_version: '{{ group }}/v1', kind: Lamp, name: desk, definition: {spec: {watts: 40}}}"},
	{"`k8s` of a custom kind with `server_side_apply`",
		"k8s: {api_version: '{{ group }}/v1', kind: Lamp, name: owned, apply: true, server_side_apply: {field_manager: me}}"},
	{"`k8s` of 20 objects", "k8s: {definition: \"{{ twenty | replace('NAME', 'plain') }}\"}"},
	{"`k8s` of 20 objects with `prune`", "k8s: {definition: \"{{ twenty | replace('NAME', 'member') }}\", prune: {set: twenty}}"},
	{"`k8s_info`", "k8s_info: {kind: ConfigMap}"},
	{"`k8s_info` of a custom kind", "k8s_info: {api_version: '{{ group }}/v1', kind: Lamp}"},
	{"The `k8s` lookup", "debug: {msg: \"{{ query('kubeplay.core.k8s', kind='Namespace', resource_name=ns) | length }}\"}"},
	{"`k8s_config`", "k8s_config: {kind: Secret, name: generated, generate: {password: {}}}"},
	{"`k8s_scale` without `wait`", "k8s_scale: {api_version: v1, kind: ReplicationController, name: idle, replicas: 0, wait: false}"},
	{"`helm`, with a chart of one object", "helm: {name: plain, namespace: '{{ ns }}', chart_ref: '{{ charts }}/plain'}"},
	{"`helm`, with a `crds` directory of one CRD as well", "helm: {name: crds, namespace: '{{ ns }}', chart_ref: '{{ charts }}/crds'}"},
}

// lampCRD is a CRD with placeholders for its plural, group and scope.
const lampCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: "%[1]s.%[2]s"},
  spec: {group: "%[2]s", scope: %[3]s, names: {kind: Lamp, plural: %[1]s}, versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

// countingPlay prepares the run, and ends in a block that takes the tasks to count.
const countingPlay = `
- hosts: localhost
  gather_facts: false
  collections: [kubeplay.core]
  module_defaults:
    kubeplay.core.k8s: &namespace {namespace: "{{ ns }}"}
    kubeplay.core.k8s_info: *namespace
    kubeplay.core.k8s_config: *namespace
    kubeplay.core.k8s_scale: *namespace
  vars:
    web:
      apiVersion: apps/v1
      kind: DaemonSet
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            nodeSelector: {no-such: node}
            containers: [{name: web, image: web, ports: [{containerPort: 80}], resources: {limits: {cpu: 0.5}}}]
    twenty: "{% for i in range(20) %}---\n{kind: ConfigMap, metadata: {name: NAME-{{ i }} }, data: {a: b}}\n{% endfor %}"
  tasks:
    - k8s:
        kind: ReplicationController
        name: idle
        definition: {spec: {template: {metadata: {labels: {a: b}}, spec: {schedulerName: none, containers: [{name: a, image: a}]}}}}
    - k8s: {definition: "{{ crd }}"}
    - k8s_info: {kind: Role}
    - k8s_info: {api_version: "{{ group }}/v1", kind: Lamp}
    - name: Let the controller finish, so that the scale meets no conflict
      k8s_info: {kind: ReplicationController, name: idle}
      register: idle
      until: idle.resources[0].status.replicas == 1
      retries: 60
      delay: 1
    - always:
        - k8s_info: {kind: ConfigMap, name: mark}
        - k8s: {state: absent, api_version: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: "lamps.{{ item }}"}
          loop: ["{{ group }}", "chart.{{ group }}"]
      block:
`

// runTwice are the keywords that run a task twice, and mark the start of each run. A task for each would cost a process.
const runTwice = `
          loop: [first, rerun]
          when: query('kubeplay.core.k8s', kind='ConfigMap', namespace=ns, resource_name='mark') == []
          register: result
          failed_when: result is failed or (item == 'rerun' and result is changed)
`

// requestLog is a proxy's record of requests. A read of the ConfigMap named mark starts the next section.
type requestLog struct {
	mu       sync.Mutex
	sections [][]string
}

// serve records a request, and passes it on.
func (l *requestLog) serve(w http.ResponseWriter, r *http.Request, server http.Handler) {
	l.mu.Lock()
	if strings.HasSuffix(r.URL.Path, "/configmaps/mark") {
		l.sections = append(l.sections, nil)
	} else if last := len(l.sections) - 1; last >= 0 {
		l.sections[last] = append(l.sections[last], r.Method+" "+r.URL.Path)
	}
	l.mu.Unlock()
	server.ServeHTTP(w, r)
}

func TestRequestsAreAsDocumented(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	group := namespace + ".kubeplay.test"
	const template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: 'chart-{{ .Release.Name }}'}}"
	charts := e2e.WriteTree(t, map[string]string{
		"plain/Chart.yaml": "{apiVersion: v2, name: plain, version: 1.0.0}", "plain/templates/a.yaml": template,
		"crds/Chart.yaml": "{apiVersion: v2, name: crds, version: 1.0.0}", "crds/templates/a.yaml": template,
		"crds/crds/lamps.yaml": "---\n" + fmt.Sprintf(lampCRD, "lamps", "chart."+group, "Namespaced"),
	})
	parts := []string{countingPlay}
	for _, row := range countedTasks {
		parts = append(parts, "        - ", row.task, runTwice)
	}
	log := &requestLog{}
	kubeconfig := e2e.KubeconfigFile(t, map[string]any{"server": testcluster.Front(t, log.serve)}, map[string]any{})
	e2e.Play{
		Text: strings.Join(parts, ""),
		Env:  map[string]string{"KUBECONFIG": kubeconfig},
		Vars: map[string]any{"ns": namespace, "group": group, "charts": charts, "crd": fmt.Sprintf(lampCRD, "lamps", group, "Namespaced")},
	}.Pass(t)

	if len(log.sections) != 2*len(countedTasks)+1 {
		t.Fatalf("the run has %d marks, want two for each of %d tasks and one at the end", len(log.sections), len(countedTasks))
	}
	page, err := os.ReadFile("../../docs/performance.md")
	testfaults.Must(t, err)
	for i, row := range countedTasks {
		first := log.sections[2*i]
		rerun := log.sections[2*i+1]
		line := fmt.Sprintf("| %s | %d | %d |", row.title, len(first), len(rerun))
		if strings.Contains(row.title, "`crds`") { // The install polls the CRD.
			line = fmt.Sprintf("| %s | Varies | %d |", row.title, len(rerun))
		}
		if !strings.Contains(string(page), line) {
			t.Errorf("docs/performance.md lacks the row\n%s\nfirst run: %q\nrerun: %q", line, first, rerun)
		}
	}
}
