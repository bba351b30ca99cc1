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

// narrowTasks has, for each module that writes to a cluster, tasks that each rely on different options to limit what they touch.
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
	"k8s_rollback": {
		"{kind: Deployment, api_version: apps/v1, name: a, namespace: NS}",
		"{kind: Deployment, api_version: apps/v1, name: '', label_selectors: [a=b], namespace: NS}",
	},
	"k8s_rollout": {
		"{state: paused, kind: Deployment, name: a, namespace: NS}",
		"{state: paused, kind: Deployment, label_selectors: [a=b], namespace: NS}",
	},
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
	"openshift_build": {
		"{build_config_name: a, namespace: NS}",
		"{state: cancelled, build_name: a, namespace: NS}",
	},
	"openshift_import_image": {"{name: 'a:1', namespace: NS}"},
	"openshift_process":      {"{state: present, name: a, namespace: NS, namespace_target: NS}"},
	"openshift_route":        {"{state: absent, name: a, service: b, namespace: NS}"},
}

// needsNoNarrowTask matches the modules that write no object, and the group sync, whose scope the LDAP directory decides.
var needsNoNarrowTask = regexp.MustCompile(`_info$|_auth$|^k8s_log$|^kubeconfig$|^helm_(plugin|pull|repository|template)$|_groups_sync$`)

// recorder runs tasks through proxies for the test cluster, and records the requests that each task makes.
type recorder struct {
	// kubeconfig is the path of a file with the contexts "current" and "named", each with a proxy of its own.
	kubeconfig string
	runner     *task.Runner

	mu sync.Mutex
	// requests is the set of the running task's requests, each as its context, path and selectors.
	requests map[string]bool
}

// emptyReleaseSelector is the selector with which Helm looks for a release that has no name. It matches nothing.
const emptyReleaseSelector = "name=,owner=helm"

var discoveryPath = regexp.MustCompile(`^/(version|openapi/.*|api(/v1)?|apis(/[^/]+){0,2})/?$`)

// record notes a request that came through the given context, unless it is for discovery or can match nothing.
func (r *recorder) record(contextName string, request *http.Request) {
	query := request.URL.Query()
	if discoveryPath.MatchString(request.URL.Path) || query.Get("labelSelector") == emptyReleaseSelector {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests[strings.Join([]string{contextName, request.URL.Path, query.Get("labelSelector"), query.Get("fieldSelector")}, " ")] = true
}

// newRecorder starts the proxies. It points KUBECONFIG at a second file, so that a fallback to the default shows as another context.
func newRecorder(t *testing.T) *recorder {
	t.Helper()
	server, err := testopenshift.Start(t.Context(), testcluster.Kubeconfig(t), t.TempDir())
	testfaults.Must(t, err)
	t.Cleanup(server.Stop)
	admin, err := clientcmd.BuildConfigFromFlags("", server.Kubeconfig)
	testfaults.Must(t, err)
	r := &recorder{runner: NewRunner()}
	writeKubeconfig := func(names ...string) string {
		var contexts, clusters []any
		for _, name := range names {
			proxy := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				r.record(name, request)
				request.Header.Set("Authorization", "Bearer "+admin.BearerToken)
				server.Config.Handler.ServeHTTP(w, request)
			}))
			t.Cleanup(proxy.Close)
			contexts = append(contexts, map[string]any{"name": name, "context": map[string]any{"cluster": name, "user": "a"}})
			cluster := map[string]any{"server": proxy.URL, "insecure-skip-tls-verify": true}
			clusters = append(clusters, map[string]any{"name": name, "cluster": cluster})
		}
		return testfaults.File(t, t.TempDir(), "kubeconfig", map[string]any{
			"current-context": names[0],
			"contexts":        contexts,
			"clusters":        clusters,
			"users":           []any{map[string]any{"name": "a", "user": map[string]any{"token": "dummy"}}},
		})
	}
	r.kubeconfig = writeKubeconfig("current", "named")
	t.Setenv("KUBECONFIG", writeKubeconfig("default", "second"))
	return r
}

// recording is a task's result, with the requests that it made.
type recording struct {
	Failed   bool
	Msg      string
	Warnings []string
	requests map[string]bool
}

// run runs a module with the union of the given arguments, in check mode wherever that still makes requests.
func (r *recorder) run(t *testing.T, module string, args ...map[string]any) recording {
	t.Helper()
	all := map[string]any{}
	for _, more := range args {
		maps.Copy(all, more)
	}
	// These three make no request in check mode. A real run is harmless, since their pod, account and Service don't exist.
	request := task.Request{Module: module, CheckMode: module != "k8s_exec" && module != "k8s_token" && module != "k8s_uri"}
	encoded, err := json.Marshal(all)
	testfaults.Must(t, err)
	testfaults.Must(t, json.Unmarshal(encoded, &request.Args))
	result := recording{requests: map[string]bool{}}
	r.mu.Lock()
	r.requests = result.requests
	r.mu.Unlock()
	testfaults.Must(t, json.Unmarshal(r.runner.Run(t.Context(), request), &result))
	return result
}

// mayWarn lists the empty options that take a task elsewhere with only a warning, each as "MODULE OPTION".
// None widens a delete, and a forward or a GET request only reads.
var mayWarn = regexp.MustCompile(`^(k8s label_selectors|k8s_job name|k8s_(port_forward|uri) (kubeconfig|K8S_AUTH_KUBECONFIG))$`)

// checkNotWider runs a task in which the option or variable cause is empty. The task must make no request that narrow did not make,
// unless mayWarn allows that and the task warns of it.
func (r *recorder) checkNotWider(t *testing.T, module, cause string, narrow recording, args ...map[string]any) {
	t.Helper()
	result := r.run(t, module, args...)
	beyond := slices.DeleteFunc(slices.Sorted(maps.Keys(result.requests)), func(request string) bool { return narrow.requests[request] })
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

// emptyValues has, for each option type, the values that an empty variable can leave.
var emptyValues = map[string][]any{"str": {""}, "path": {""}, "raw": {""}, "dict": {map[string]any{}}, "list": {"", []any{}, []any{""}}}

func TestEmptyOptionNeverSilentlyWidensOrMovesAWrite(t *testing.T) {
	r := newRecorder(t)
	namespace := testcluster.Namespace(t)
	for _, module := range Names() {
		if narrowTasks[module] == nil && !needsNoNarrowTask.MatchString(module) {
			t.Errorf("narrowTasks needs a task of %s", module)
		}
		for _, text := range narrowTasks[module] {
			var args map[string]any
			testfaults.Must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(text, "NS", namespace)), &args))
			connection := map[string]any{"kubeconfig": r.kubeconfig, "context": "named"}
			narrow := r.run(t, module, args, connection)
			if len(narrow.requests) == 0 && args["definition"] == nil {
				t.Errorf("%s %s reached nothing: %s", module, text, narrow.Msg)
			}
			for name, option := range specOf(t, module) {
				for _, empty := range emptyValues[option.Type] {
					if !slices.ContainsFunc(option.Aliases, func(alias string) bool { return args[alias] != nil }) {
						r.checkNotWider(t, module, name, narrow, args, connection, map[string]any{name: empty})
					}
				}
			}
			inCurrentContext := r.run(t, module, args, map[string]any{"kubeconfig": r.kubeconfig})
			r.checkNotWider(t, module, "kubeconfig", inCurrentContext, args, map[string]any{"kubeconfig": ""})
			r.checkNotWider(t, module, "host", narrow, args, map[string]any{"host": "", "api_key": "dummy"})
		}
	}
}

func TestEmptyVariableNeverSilentlyMovesAWrite(t *testing.T) {
	r := newRecorder(t)
	namespace := testcluster.Namespace(t)
	for module, tasks := range narrowTasks {
		var args map[string]any
		testfaults.Must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(tasks[0], "NS", namespace)), &args))
		fields := ansible.Fields(moduleNamed(t, module).Options)
		for _, option := range []string{"kubeconfig", "context", "host"} {
			for variable := range strings.FieldsSeq(fields[option].Tag.Get("env")) {
				t.Run(module+" "+variable, func(t *testing.T) {
					t.Setenv(variable, "")
					r.checkNotWider(t, module, variable, recording{}, args)
				})
			}
		}
	}
}

func TestEmptyValueOutcomes(t *testing.T) {
	r := newRecorder(t)
	namespace := testcluster.Namespace(t)
	for _, c := range []struct{ module, task, wantError, wantWarning string }{
		{module: "k8s", task: "{state: absent, kind: ConfigMap, name: '', namespace: NS, delete_all: true}", wantError: "name is empty"},
		{module: "k8s", task: "{kind: ConfigMap, name: a, namespace: NS, context: ''}", wantError: "context is empty"},
		{module: "k8s", task: "{kind: ConfigMap, name: a, namespace: NS, host: ' '}", wantError: "host is empty"},
		{module: "k8s_scale", task: "{kind: Deployment, name: '', namespace: NS, replicas: 0}", wantError: "name is empty"},
		{module: "k8s_rollback", task: "{kind: Deployment, name: '', namespace: NS}", wantError: "name is empty"},
		{module: "k8s_config", task: "{kind: Secret, name: a, namespace: NS, files: []}", wantError: "files"},
		{
			module:      "k8s",
			task:        "{kind: ConfigMap, name: a, namespace: NS, kubeconfig: ''}",
			wantError:   "more than one cluster",
			wantWarning: "kubeconfig is empty",
		},
		{
			module:      "helm",
			task:        "{state: absent, name: a, namespace: NS, kube_context: ''}",
			wantError:   "more than one cluster",
			wantWarning: "kube_context is empty",
		},
		{module: "k8s_drain", task: "{name: NS, pod_selectors: []}", wantError: "pod_selectors is empty"},
		{module: "k8s_drain", task: "{name: NS, pod_selectors: null}", wantError: "pod_selectors is null"},
		{module: "k8s", task: "{state: absent, kind: ConfigMap, namespace: NS, delete_all: true, name: null}", wantError: "name is null"},
		{
			module:    "k8s",
			task:      "{state: absent, kind: ConfigMap, namespace: NS, label_selectors: [a=b, '']}",
			wantError: "An item of label_selectors",
		},
		{module: "k8s", task: "{state: absent, kind: ConfigMap, namespace: NS, name: a, label_selectors: []}"},
		{
			module:    "k8s_scale",
			task:      "{kind: Deployment, namespace: NS, label_selectors: [], replicas: 0}",
			wantError: "label_selectors is empty",
		},
		{
			module:    "k8s_scale",
			task:      "{kind: Deployment, namespace: '', label_selectors: [a=b], replicas: 0}",
			wantError: "namespace is empty",
		},
		{
			module:    "k8s_scale",
			task:      "{definition: {kind: Deployment, metadata: {name: ''}}, namespace: NS, replicas: 0}",
			wantError: "metadata.name",
		},
		{module: "k8s_rollback", task: "{kind: Deployment, namespace: NS, label_selectors: null}", wantError: "label_selectors is null"},
		{module: "k8s_info", task: "{kind: ConfigMap, namespace: NS, kubeconfig: ''}", wantWarning: "kubeconfig is empty"},
		{module: "k8s", task: "{kind: ConfigMap, name: a, namespace: NS, api_key: ''}", wantWarning: "api_key is empty"},
		{module: "k8s", task: "{kind: ConfigMap, name: a, namespace: NS, api_key: '', strict: true}", wantError: "api_key is empty"},
		{module: "k8s", task: "{state: absent, kind: ConfigMap, name: '', namespace: NS, label_selectors: [a=b]}"},
		{module: "k8s", task: "{definition: null, apply: true}"},
		{module: "k8s", task: "{kind: ConfigMap, name: a, namespace: NS, label_selectors: null, hidden_fields: []}"},
	} {
		var args map[string]any
		testfaults.Must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(c.task, "NS", namespace)), &args))
		result := r.run(t, c.module, args)
		warnings := strings.Join(result.Warnings, "\n")
		errorMatches := result.Failed == (c.wantError != "") && strings.Contains(result.Msg, c.wantError)
		warningMatches := (warnings != "") == (c.wantWarning != "") && strings.Contains(warnings, c.wantWarning)
		if !errorMatches || !warningMatches {
			t.Errorf("%s %s gave %+v", c.module, c.task, result)
		}
	}
}
