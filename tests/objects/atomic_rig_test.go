//go:build integration

package objects

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// strategies holds the options that choose each way in which a task can write.
var strategies = map[string]string{
	"client-side": "apply: true",
	"server-side": "apply: true, server_side_apply: {field_manager: shop}",
	"merge":       "apply: false",
	"replace":     "force: true",
}

// rejected is a definition that the server rejects, and so makes a task fail after its other writes.
const rejected = "{kind: ConfigMap, metadata: {name: Not_A_Name}}"

// release runs the k8s module in a namespace of its own, and looks at the outcome as an administrator.
type release struct {
	t         *testing.T
	namespace string
	admin     dynamic.Interface
	// options are those of every task, as the inside of a YAML flow mapping.
	options string
}

// eachApply runs a test with client-side and with server-side apply, and with any other strategies that are named.
func eachApply(t *testing.T, test func(release), others ...string) {
	t.Parallel()
	for _, name := range append(others, "client-side", "server-side") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := testfaults.Admin(t)
			config.QPS = -1
			test(release{t: t, namespace: testcluster.Namespace(t), admin: dynamic.NewForConfigOrDie(config), options: strategies[name]})
		})
	}
}

// with returns the release with more options.
func (r release) with(options string) release {
	r.options += ", " + options
	return r
}

// through returns the release with a fault between it and the cluster.
func (r release) through(fault testfaults.Fault) release {
	return r.with("api_key: dummy, host: '" + testcluster.Front(r.t, fault) + "'")
}

// before returns the release with meanwhile run just before its first write that contains "METHOD /path" or a part of that.
// An apply's create counts as a PATCH.
func (r release) before(write string, meanwhile func()) release {
	var once sync.Once
	return r.through(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		if isWrite(request) && strings.Contains(request.Method+" "+request.URL.Path, write) {
			once.Do(meanwhile)
		}
		server.ServeHTTP(w, request)
	})
}

// isWrite reports whether a request may change the cluster.
func isWrite(r *http.Request) bool { return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") }

// outcome is the result of one task.
type outcome struct {
	Changed, Failed bool
	Msg             string
	RolledBack      []named `json:"rolled_back"`
	Changes, Pruned []named
}

// named is an entry in a result's list of objects.
type named struct{ Kind, Name string }

// namesOf returns the sorted names in a list, separated by spaces.
func (r release) namesOf(objects []named) string {
	var names []string
	for _, object := range objects {
		names = append(names, strings.ReplaceAll(object.Name, r.namespace, "NS"))
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// run applies the definitions atomically. Each is a YAML flow mapping, in which NS stands for the namespace.
// A failure must not show the value of the tests' Secret.
func (r release) run(definitions ...string) outcome {
	r.t.Helper()
	args := "{atomic: true, namespace: NS, " + r.options + ", definition: [" + strings.Join(definitions, ", ") + "]}"
	file := e2e.TempFile(r.t, "task.yml", strings.ReplaceAll(args, "NS", r.namespace))
	output, _ := e2e.Play{Command: []string{e2e.Installed(r.t).Binary, "run", "k8s", file}}.Start(r.t).Wait(r.t)
	if strings.Contains(output, `"failed": true`) {
		e2e.WantNoText(r.t, output, "dummy-new", base64.StdEncoding.EncodeToString([]byte("dummy-new")))
	}
	var result outcome
	_, text, _ := strings.Cut("\n"+output, "\n{")
	if err := json.NewDecoder(strings.NewReader("{" + text)).Decode(&result); err != nil {
		r.t.Fatalf("%v in:\n%s", err, output)
	}
	result.Msg = strings.ReplaceAll(result.Msg, r.namespace, "NS")
	return result
}

// pass runs a task that must succeed.
func (r release) pass(definitions ...string) outcome {
	r.t.Helper()
	result := r.run(definitions...)
	if result.Failed || result.RolledBack == nil || len(result.RolledBack) > 0 {
		r.t.Fatalf("want a success with an empty rolled_back, got %+v", result)
	}
	return result
}

// wantUnchanged runs a task that must have nothing to do.
func (r release) wantUnchanged(definitions ...string) {
	r.t.Helper()
	if result := r.pass(definitions...); result.Changed {
		r.t.Errorf("the last good definitions changed %+v", result.Changes)
	}
}

// wantFailure expects a failure that has rolled these objects back and left these changed, with the texts in its message.
func (r release) wantFailure(result outcome, rolledBack, left string, texts ...string) {
	r.t.Helper()
	if !result.Failed || r.namesOf(result.RolledBack) != rolledBack || r.namesOf(result.Changes) != left {
		r.t.Errorf("want a failure that rolls back %q and leaves %q, got %+v", rolledBack, left, result)
	}
	e2e.WantText(r.t, result.Msg, texts...)
}

// objects returns the client for a resource such as deployments.v1.apps, or for a core one such as services.
func (r release) objects(resource string) dynamic.ResourceInterface {
	full, _ := schema.ParseResourceArg(strings.ReplaceAll(resource, "NS", r.namespace))
	if full == nil {
		full = &schema.GroupVersionResource{Version: "v1", Resource: resource}
	}
	if strings.HasSuffix(full.Group, ".k8s.io") && full.Resource != "roles" || resource == "namespaces" {
		return r.admin.Resource(*full)
	}
	return r.admin.Resource(*full).Namespace(r.namespace)
}

// get returns the object "resource/name", or nil if there is none.
func (r release) get(path string) *unstructured.Unstructured {
	resource, name, _ := strings.Cut(path, "/")
	object, err := r.objects(resource).Get(r.t.Context(), strings.ReplaceAll(name, "NS", r.namespace), metav1.GetOptions{})
	if err != nil && !strings.Contains(err.Error(), "not found") {
		r.t.Error(err)
	}
	return object
}

// patch changes the object "resource/name" as the field manager someone. The patch is in YAML.
func (r release) patch(path string, patchType types.PatchType, patch string, subresources ...string) {
	resource, name, _ := strings.Cut(path, "/")
	data, _ := yaml.YAMLToJSON([]byte(patch))
	_, err := r.objects(resource).Patch(r.t.Context(), name, patchType, data, metav1.PatchOptions{FieldManager: "someone"}, subresources...)
	if err != nil {
		r.t.Error(err)
	}
}

// state returns the content and the field owners of each object, without what its controller maintains.
func (r release) state(paths ...string) map[string]any {
	state := map[string]any{}
	for _, path := range paths {
		object := r.get(path)
		if object == nil {
			continue
		}
		owners := map[string]any{}
		for _, entry := range object.GetManagedFields() {
			if entry.Subresource != "status" {
				owners[entry.Manager+" "+string(entry.Operation)+entry.Subresource] = entry.FieldsV1
			}
		}
		annotations := object.GetAnnotations()
		maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.HasPrefix(key, "deployment.kubernetes.io/") })
		delete(object.Object, "status")
		object.Object["metadata"] = []any{object.GetUID(), object.GetLabels(), annotations, object.GetFinalizers(), owners}
		state[path] = object.Object
	}
	return state
}

// wantState expects exactly those of the objects to exist that are in want, each as it is there.
func (r release) wantState(want map[string]any, paths ...string) {
	r.t.Helper()
	got := r.state(paths...)
	for _, path := range paths {
		if !reflect.DeepEqual(got[path], want[path]) {
			gotText, _ := json.Marshal(got[path])
			wantText, _ := json.Marshal(want[path])
			r.t.Errorf("%s is\n%s\nwant\n%s", path, gotText, wantText)
		}
	}
}

// wantField expects a field of an object to have this value in JSON.
func (r release) wantField(path, field, want string) {
	r.t.Helper()
	var value any
	if object := r.get(path); object != nil {
		value, _, _ = unstructured.NestedFieldNoCopy(object.Object, strings.Split(field, ".")...)
	}
	if got, _ := json.Marshal(value); string(got) != want {
		r.t.Errorf("%s has the %s %s, want %s", path, field, got, want)
	}
}
