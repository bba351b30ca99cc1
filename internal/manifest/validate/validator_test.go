//go:build integration

package validate

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/tests/rig/testcluster"
)

func connect(t *testing.T) *cluster.Client {
	t.Helper()
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{KubeconfigPaths: []string{testcluster.Kubeconfig(t)}})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestCheckBuiltInKinds(t *testing.T) {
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
		{pod + "spec: {containers: [{ports: [{containerPort: '80'}, {containerPort: 1.5}], " +
			"livenessProbe: {tcpSocket: {port: yes}}}]}", false, []string{
			`Pod "a": spec.containers[0].name is a required property`,
			`Pod "a": spec.containers[0].livenessProbe.tcpSocket.port is not of type 'integer' or 'string': found boolean`,
			`Pod "a": spec.containers[0].ports[0].containerPort is not of type 'integer': found string`,
			`Pod "a": spec.containers[0].ports[1].containerPort is not of type 'integer': found number`,
		}},
		{"{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: not base64}, stringData: {tls.pin: 4321}}", true, []string{
			`Secret "a": stringData[tls.pin] is not of type 'string': found integer`,
		}},
		{"{apiVersion: apps/v1, kind: ControllerRevision, revision: 1, data: {free: [form]}}", true, nil},
		{`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
          spec: {group: a, scope: Cluster, names: {kind: A, plural: as},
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

func TestCheckWarnsOfMissingSchema(t *testing.T) {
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
