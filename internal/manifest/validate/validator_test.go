//go:build integration

package validate

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/tests/rig/testcluster"
)

const unknown = " is an unknown property; correct it, or set validate.strict to false"

func read(t *testing.T, text string) map[string]any {
	t.Helper()
	documents, err := decode.Documents(t.Context(), "text", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return documents[0].(map[string]any)
}

func connect(t *testing.T) *cluster.Client {
	t.Helper()
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{KubeconfigPaths: []string{testcluster.Kubeconfig(t)}})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestBuiltInKindsAreCheckedAgainstTheCluster(t *testing.T) {
	client := connect(t)
	validator := NewValidator(client)
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a, creationTimestamp: ~}\n"
	for _, test := range []struct {
		text   string
		strict bool
		want   []string
	}{
		{pod + `spec: {containers: [{name: a, imagePullPolicy: "", resources: {limits: {cpu: 0.5, memory: 1Gi, x: 1}},
           livenessProbe: {httpGet: {port: 80}}, readinessProbe: {httpGet: {port: http}}}, {$patch: replace}]}`, true, nil},
		{pod + "spec: {containers: [{name: a, colour: red}]}", false, nil},
		{pod + "spec: {containers: [{name: a, colour: red}]}", true, []string{`Pod "a": spec.containers[0].colour` + unknown}},
		{pod + "spec: {containers: [{ports: [{containerPort: '80'}, {containerPort: 1.5}], livenessProbe: {tcpSocket: {port: yes}}}]}", false, []string{
			`Pod "a": spec.containers[0].name is a required property`,
			`Pod "a": spec.containers[0].livenessProbe.tcpSocket.port is not of type 'integer' or 'string': found boolean`,
			`Pod "a": spec.containers[0].ports[0].containerPort is not of type 'integer': found string`,
			`Pod "a": spec.containers[0].ports[1].containerPort is not of type 'integer': found number`,
		}},
		{"{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: not base64}, stringData: {tls.pin: 4321}}", true, []string{
			`Secret "a": stringData[tls.pin] is not of type 'string': found integer`,
		}},
		{"{apiVersion: apps/v1, kind: ControllerRevision, revision: 1, data: {free: [form]}}", true, nil},
		{`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: a, scope: Cluster, names: {kind: A, plural: as},
           versions: [{name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema:
           {properties: {a: {default: 1, items: {type: string}, additionalProperties: true}}}}}]}}`, true, nil},
	} {
		object := &unstructured.Unstructured{Object: read(t, test.text)}
		resource, err := client.Resolve(t.Context(), object.GetAPIVersion(), object.GetKind())
		if err != nil {
			t.Fatal(err)
		}
		var log notice.Log
		got, err := validator.Check(notice.With(t.Context(), &log), object, resource, test.strict)
		if diff := cmp.Diff(test.want, got); err != nil || diff != "" || len(log.Warnings()) > 0 {
			t.Errorf("%s: %v %q\n%s", test.text, err, log.Warnings(), diff)
		}
	}
}

func TestAKindWithNoSchemaPassesWithAWarning(t *testing.T) {
	validator := NewValidator(connect(t))
	for _, group := range []string{"apps", "unpublished.example.com"} {
		var log notice.Log
		resource := cluster.Resource{GroupVersionResource: runtimeschema.GroupVersionResource{Group: group, Version: "v1"}, Kind: "Widget"}
		problems, err := validator.Check(notice.With(t.Context(), &log), &unstructured.Unstructured{}, resource, true)
		if err != nil || problems != nil || !strings.Contains(strings.Join(log.Warnings(), ""), "no schema for "+group+"/v1 Widget") {
			t.Errorf("%s: got %q, %v, and the warnings %q", group, problems, err, log.Warnings())
		}
	}
}

const widgets = `{"components": {"schemas": {"com.example.v1.Widget": {
	"x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
	"type": "object", "required": ["paused"], "properties": {
		"paused": {"type": "boolean", "default": false},
		"port": {"x-kubernetes-int-or-string": true},
		"size": {"type": "integer", "maximum": 3},
		"mode": {"type": "string", "enum": ["a", "b"]},
		"code": {"type": "string", "pattern": "^[0-9]+$"},
		"closed": {"type": "object"},
		"open": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"n": {"type": "integer"}}},
		"inner": {"type": "object", "x-kubernetes-embedded-resource": true, "properties": {"spec": {"type": "string"}}},
		"loop": {"$ref": "#/components/schemas/loop"}
	}}, "loop": {"$ref": "#/components/schemas/loop"}}}}`

func TestACRDsMarksAndBoundsAreHonoured(t *testing.T) {
	schemas, err := parseCatalog([]byte(widgets))
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"{port: 1, size: 3.0, mode: ~, open: {any: {a: 1}}, inner: {kind: A, metadata: {name: a}}, loop: 1}": "",

		"port: [1]":                       "port is not of type 'integer' or 'string': found array",
		"size: 4":                         "size should be less than or equal to 3",
		"size: 1234567890123456789012345": "size should be less than or equal to 3",
		"mode: hunter2":                   "mode should be one of [a b]",
		"code: hunter2":                   "code should match '^[0-9]+$'",
		"closed: {a: 1}":                  "closed.a" + unknown,
		"open: {n: x}":                    "open.n is not of type 'integer': found string",
		"inner: {other: 1}":               "inner.other" + unknown,
	} {
		problems, found := schemas.check(read(t, text), runtimeschema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}, true)
		if got := strings.Join(problems, "; "); !found || got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
