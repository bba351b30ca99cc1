//go:build integration

package module

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"kubeplay/internal/ansible"
	"kubeplay/internal/task"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
	"kubeplay/tests/rig/testopenshift"
)

// narrowTasks has, for each module that writes to a cluster, tasks that each depend on other options for their reach.
var narrowTasks = map[string][]string{
	"k8s": {
		"{kind: ConfigMap, name: a, namespace: NS}",
		"{state: absent, kind: ConfigMap, name: a, namespace: NS, delete_all: true}",
		"{state: absent, kind: ConfigMap, label_selectors: [a=b], namespace: NS, delete_all: true}",
		"{state: absent, kind: ConfigMap, label_selectors: [a=b], namespace: NS}",
		"{definition: {kind: ConfigMap, metadata: {name: a, labels: {a: c}}}, label_selectors: [a=b], namespace: NS}",
	},
	"okd_k8s":          {"{state: absent, kind: ConfigMap, name: a, namespace: NS, delete_all: true}"},
	"k8s_config":       {"{kind: ConfigMap, name: a, namespace: NS, literals: {a: b}}"},
	"k8s_cp":           {"{pod: a, namespace: NS, remote_path: /a, content: a}"},
	"k8s_drain":        {"{name: NS, pod_selectors: [a=b]}"},
	"k8s_job":          {"{image: a, name: a, namespace: NS}"},
	"k8s_port_forward": {"{service: a, namespace: NS, port: 80}"},
	"k8s_uri":          {"{service: a, namespace: NS, port: 80}"},
	"k8s_exec":         {"{pod: a, namespace: NS, command: id}", "{label_selectors: [a=b], wait_timeout: 0, namespace: NS, command: id}"},
	"k8s_json_patch":   {"{kind: ConfigMap, name: a, namespace: NS, patch: [{op: add, path: /data, value: {}}]}"},
	"k8s_rollback":     {"{kind: Deployment, api_version: apps/v1, name: a, namespace: NS}", "{kind: Deployment, api_version: apps/v1, name: '', label_selectors: [a=b], namespace: NS}"},
	"k8s_rollout":      {"{state: paused, kind: Deployment, name: a, namespace: NS}", "{state: paused, kind: Deployment, label_selectors: [a=b], namespace: NS}"},
	"k8s_scale": {
		"{kind: Deployment, api_version: apps/v1, name: a, namespace: NS, replicas: 0}",
		"{kind: Deployment, api_version: apps/v1, label_selectors: [a=b], namespace: NS, replicas: 0}",
	},
	"k8s_service":   {"{name: a, namespace: NS, ports: [{port: 80}]}"},
	"k8s_taint":     {"{name: NS, taints: [{key: a, effect: NoSchedule}]}"},
	"k8s_token":     {"{name: a, namespace: NS}"},
	"helm":          {"{release_state: absent, release_name: a, release_namespace: NS}"},
	"helm_rollback": {"{release_name: a, release_namespace: NS}"},

	"openshift_adm_migrate_template_instances": {"{namespace: NS}"},
	"openshift_adm_prune_auth":                 {"{resource: roles, name: a, namespace: NS}", "{resource: users, label_selectors: [a=b]}"},
	"openshift_adm_prune_builds":               {"{namespace: NS}"},
	"openshift_adm_prune_deployments":          {"{namespace: NS}"},
	"openshift_adm_prune_images":               {"{namespace: NS, prune_registry: false, ignore_invalid_refs: true}"},
	"openshift_build":                          {"{build_config_name: a, namespace: NS}", "{state: cancelled, build_name: a, namespace: NS}"},
	"openshift_import_image":                   {"{name: 'a:1', namespace: NS}"},
	"openshift_process":                        {"{state: present, name: a, namespace: NS, namespace_target: NS}"},
	"openshift_route":                          {"{state: absent, name: a, service: b, namespace: NS}"},
}

// elsewhere matches the modules that write no object, and the group sync, whose reach its directory decides.
var elsewhere = regexp.MustCompile(`_info$|_auth$|^k8s_log$|^kubeconfig$|^helm_(plugin|pull|repository|template)$|_groups_sync$`)

// reach records where tasks go. It has two ways to the cluster, as the contexts "current" and "named".
type reach struct {
	kubeconfig, named string
	runner            *task.Runner

	mu     sync.Mutex
	places map[string]bool
}

const noRelease = "name=,owner=helm"

var discoveryPath = regexp.MustCompile(`^/(version|openapi/.*|api(/v1)?|apis(/[^/]+){0,2})/?$`)

func newReach(t *testing.T) *reach {
	t.Helper()
	server, err := testopenshift.Start(t.Context(), testcluster.Kubeconfig(t), t.TempDir())
	testfaults.Must(t, err)
	t.Cleanup(server.Stop)
	admin, err := clientcmd.BuildConfigFromFlags("", server.Kubeconfig)
	testfaults.Must(t, err)
	r := &reach{runner: NewRunner()}
	file := func(names ...string) (path, url string) {
		var contexts, clusters []any
		for _, name := range names {
			front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				if query := request.URL.Query(); !discoveryPath.MatchString(request.URL.Path) && query.Get("labelSelector") != noRelease {
					r.mu.Lock()
					r.places[strings.Join([]string{name, request.URL.Path, query.Get("labelSelector"), query.Get("fieldSelector")}, " ")] = true
					r.mu.Unlock()
				}
				request.Header.Set("Authorization", "Bearer "+admin.BearerToken)
				server.Config.Handler.ServeHTTP(w, request)
			}))
			t.Cleanup(front.Close)
			url = front.URL
			contexts = append(contexts, map[string]any{"name": name, "context": map[string]any{"cluster": name, "user": "a"}})
			clusters = append(clusters, map[string]any{"name": name, "cluster": map[string]any{"server": url, "insecure-skip-tls-verify": true}})
		}
		return testfaults.File(t, t.TempDir(), "kubeconfig", map[string]any{
			"current-context": names[0], "contexts": contexts, "clusters": clusters, "users": []any{map[string]any{"name": "a", "user": map[string]any{"token": "dummy"}}},
		}), url
	}
	r.kubeconfig, r.named = file("current", "named")
	byDefault, _ := file("default", "second")
	t.Setenv("KUBECONFIG", byDefault)
	return r
}

type reached struct {
	Failed   bool
	Msg      string
	Warnings []string
	places   map[string]bool
}

func (r *reach) run(t *testing.T, module string, args ...map[string]any) reached {
	t.Helper()
	all := map[string]any{}
	for _, more := range args {
		maps.Copy(all, more)
	}
	// In check mode these ask nothing of the cluster. Their pod, account and Service don't exist.
	request := task.Request{Module: module, CheckMode: module != "k8s_exec" && module != "k8s_token" && module != "k8s_uri"}
	encoded, err := json.Marshal(all)
	testfaults.Must(t, err)
	testfaults.Must(t, json.Unmarshal(encoded, &request.Args))
	result := reached{places: map[string]bool{}}
	r.mu.Lock()
	r.places = result.places
	r.mu.Unlock()
	testfaults.Must(t, json.Unmarshal(r.runner.Run(t.Context(), request), &result))
	return result
}

// mayWarn lists the empty options that take a task elsewhere with only a warning, each as "MODULE OPTION".
// None widens a delete, and a forward or a GET request only reads.
var mayWarn = regexp.MustCompile(`^(k8s label_selectors|k8s_job name|k8s_(port_forward|uri) (kubeconfig|K8S_AUTH_KUBECONFIG))$`)

// judge runs a task with one empty value, which must not take it beyond narrow.
func (r *reach) judge(t *testing.T, module, cause string, narrow reached, args ...map[string]any) {
	t.Helper()
	result := r.run(t, module, args...)
	beyond := slices.DeleteFunc(slices.Sorted(maps.Keys(result.places)), func(place string) bool { return narrow.places[place] })
	// With no namespace, a task searches all of them, to fail if anything matches.
	isSearch := cause == "namespace" && len(beyond) == 1 && !strings.Contains(beyond[0], "/namespaces/") &&
		(args[0]["state"] == "absent" || args[0]["name"] == "a")
	if len(beyond) == 0 || isSearch {
		return
	}
	warnings := strings.Join(result.Warnings, "\n")
	isDelete := args[0]["state"] == "absent"
	if isDelete || !mayWarn.MatchString(module+" "+cause) || !strings.Contains(warnings, cause) || !strings.Contains(warnings, "empty") {
		t.Errorf("with %s empty, %s %v went to %q, and said %q", cause, module, args[0], beyond, warnings)
	}
}

var emptyValues = map[string][]any{"str": {""}, "path": {""}, "raw": {""}, "dict": {map[string]any{}}, "list": {"", []any{}, []any{""}}}

func TestNoEmptyOptionWidensOrMovesAWriteInSilence(t *testing.T) {
	r := newReach(t)
	namespace := testcluster.Namespace(t)
	for _, module := range Names() {
		if narrowTasks[module] == nil && !elsewhere.MatchString(module) {
			t.Errorf("narrowTasks needs a task of %s", module)
		}
		for _, text := range narrowTasks[module] {
			var task map[string]any
			testfaults.Must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(text, "NS", namespace)), &task))
			way := map[string]any{"kubeconfig": r.kubeconfig, "context": "named"}
			narrow := r.run(t, module, task, way)
			if len(narrow.places) == 0 && task["definition"] == nil {
				t.Errorf("%s %s reached nothing: %s", module, text, narrow.Msg)
			}
			for name, option := range specOf(t, module) {
				for _, empty := range emptyValues[option.Type] {
					if !slices.ContainsFunc(option.Aliases, func(alias string) bool { return task[alias] != nil }) {
						r.judge(t, module, name, narrow, task, way, map[string]any{name: empty})
					}
				}
			}
			r.judge(t, module, "kubeconfig", r.run(t, module, task, map[string]any{"kubeconfig": r.kubeconfig}), task, map[string]any{"kubeconfig": ""})
			r.judge(t, module, "host", narrow, task, map[string]any{"host": "", "api_key": "dummy"})
		}
	}
}

func TestNoEmptyVariableMovesAWriteInSilence(t *testing.T) {
	r := newReach(t)
	namespace := testcluster.Namespace(t)
	for module, tasks := range narrowTasks {
		var task map[string]any
		testfaults.Must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(tasks[0], "NS", namespace)), &task))
		fields := ansible.Fields(moduleNamed(t, module).Options)
		for _, option := range []string{"kubeconfig", "context", "host"} {
			for variable := range strings.FieldsSeq(fields[option].Tag.Get("env")) {
				t.Run(module+" "+variable, func(t *testing.T) {
					t.Setenv(variable, "")
					r.judge(t, module, variable, reached{}, task)
				})
			}
		}
	}
}

func TestEachEmptyValueIsRefusedOrWarnedOfOrPassesInSilence(t *testing.T) {
	r := newReach(t)
	namespace := testcluster.Namespace(t)
	for _, c := range []struct{ module, task, refused, warned string }{
		{module: "k8s", task: "{state: absent, kind: ConfigMap, name: '', namespace: NS, delete_all: true}", refused: "name is empty"},
		{module: "k8s", task: "{kind: ConfigMap, name: a, namespace: NS, context: ''}", refused: "context is empty"},
		{module: "k8s", task: "{kind: ConfigMap, name: a, namespace: NS, host: ' '}", refused: "host is empty"},
		{module: "k8s_scale", task: "{kind: Deployment, name: '', namespace: NS, replicas: 0}", refused: "name is empty"},
		{module: "k8s_rollback", task: "{kind: Deployment, name: '', namespace: NS}", refused: "name is empty"},
		{module: "k8s_config", task: "{kind: Secret, name: a, namespace: NS, files: []}", refused: "files"},
		{module: "k8s", task: "{kind: ConfigMap, name: a, namespace: NS, kubeconfig: ''}", refused: "more than one cluster", warned: "kubeconfig is empty"},
		{module: "helm", task: "{state: absent, name: a, namespace: NS, kube_context: ''}", refused: "more than one cluster", warned: "kube_context is empty"},
		{module: "k8s_drain", task: "{name: NS, pod_selectors: []}", refused: "pod_selectors is empty"},
		{module: "k8s_drain", task: "{name: NS, pod_selectors: null}", refused: "pod_selectors is null"},
		{module: "k8s", task: "{state: absent, kind: ConfigMap, namespace: NS, delete_all: true, name: null}", refused: "name is null"},
		{module: "k8s", task: "{state: absent, kind: ConfigMap, namespace: NS, label_selectors: [a=b, '']}", refused: "An item of label_selectors"},
		{module: "k8s", task: "{state: absent, kind: ConfigMap, namespace: NS, name: a, label_selectors: []}"},
		{module: "k8s_scale", task: "{kind: Deployment, namespace: NS, label_selectors: [], replicas: 0}", refused: "label_selectors is empty"},
		{module: "k8s_scale", task: "{kind: Deployment, namespace: '', label_selectors: [a=b], replicas: 0}", refused: "namespace is empty"},
		{module: "k8s_scale", task: "{definition: {kind: Deployment, metadata: {name: ''}}, namespace: NS, replicas: 0}", refused: "metadata.name"},
		{module: "k8s_rollback", task: "{kind: Deployment, namespace: NS, label_selectors: null}", refused: "label_selectors is null"},
		{module: "k8s_info", task: "{kind: ConfigMap, namespace: NS, kubeconfig: ''}", warned: "kubeconfig is empty"},
		{module: "k8s", task: "{kind: ConfigMap, name: a, namespace: NS, api_key: ''}", warned: "api_key is empty"},
		{module: "k8s", task: "{kind: ConfigMap, name: a, namespace: NS, api_key: '', strict: true}", refused: "api_key is empty"},
		{module: "k8s", task: "{state: absent, kind: ConfigMap, name: '', namespace: NS, label_selectors: [a=b]}"},
		{module: "k8s", task: "{definition: null, apply: true}"},
		{module: "k8s", task: "{kind: ConfigMap, name: a, namespace: NS, label_selectors: null, hidden_fields: []}"},
	} {
		var task map[string]any
		testfaults.Must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(c.task, "NS", namespace)), &task))
		result := r.run(t, c.module, task)
		warnings := strings.Join(result.Warnings, "\n")
		if result.Failed != (c.refused != "") || !strings.Contains(result.Msg, c.refused) && result.Failed || !strings.Contains(warnings, c.warned) || c.warned == "" && warnings != "" {
			t.Errorf("%s %s gave %+v", c.module, c.task, result)
		}
	}
}
