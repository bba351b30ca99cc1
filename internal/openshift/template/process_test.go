package template

import (
	"net/http"
	"slices"
	"testing"

	"kubeplay/internal/openshift/internal/fakeapi"
	"kubeplay/tests/rig/testvalue"
)

func TestSetParameters(t *testing.T) {
	template := fakeapi.Object(t, "parameters: [{name: A, generate: expression}, {name: B, value: default}]")
	unknown := SetParameters(template, map[string]string{"A": "", "Z": "1", "C": "1"})
	got := testvalue.JSON(t, template.Object["parameters"])
	if got != `[{"name":"A","value":""},{"name":"B","value":"default"}]` || !slices.Equal(unknown, []string{"C", "Z"}) {
		t.Errorf("got %s, and %q are unknown", got, unknown)
	}
}

func TestProcessTriesNextNamespaceOnlyIfForbidden(t *testing.T) {
	const root = "POST /apis/template.openshift.io/v1/namespaces/"
	server := fakeapi.New(t)
	server.Fail(root+"openshift/processedtemplates", http.StatusForbidden)
	server.Fail(root+"invalid/processedtemplates", http.StatusUnprocessableEntity)
	server.Reply(root+"default/processedtemplates", "apiVersion: "+APIVersion+", kind: Template, objects: [{kind: Service}], message: done")
	template := fakeapi.Object(t, "apiVersion: v1, kind: Template")

	objects, message, err := Process(t.Context(), server.Client, template, "openshift", "")
	if err != nil || len(objects) != 1 || message != "done" {
		t.Errorf("got %v, %q, %v", objects, message, err)
	}
	_, _, err = Process(t.Context(), server.Client, template, "invalid")
	testvalue.WantError(t, err, "Server failed to render the Template")
}
