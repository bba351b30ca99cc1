package template

import (
	"errors"
	"net/http"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/openshift/internal/fakeapi"
	"kubeplay/internal/predict"
	"kubeplay/internal/predict/journal"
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

func TestProcessPassesOverPredictedNamespace(t *testing.T) {
	const root = "POST /apis/template.openshift.io/v1/namespaces/"
	for name, defaultIsOpen := range map[string]bool{"rendered in default": true, "unknown": false} {
		t.Run(name, func(t *testing.T) {
			server := fakeapi.New(t)
			server.Fail(root+"shop/processedtemplates", http.StatusNotFound)
			if defaultIsOpen {
				server.Reply(root+"default/processedtemplates", "apiVersion: "+APIVersion+", kind: Template, objects: [{kind: Service}]")
			} else {
				server.Fail(root+"default/processedtemplates", http.StatusForbidden)
			}
			predict.Attach(t.Context(), server.Client, journal.Open(journal.Input{Empty: true}))
			shop := fakeapi.Object(t, "apiVersion: v1, kind: Namespace, metadata: {name: shop}")
			predict.Of(server.Client).Created(schema.GroupResource{Resource: "namespaces"}, shop)

			objects, _, err := Process(t.Context(), server.Client, fakeapi.Object(t, "apiVersion: v1, kind: Template"), "shop")
			_, isUnknown := errors.AsType[*predict.UnknownError](err)
			if isUnknown == defaultIsOpen || (len(objects) == 1) != defaultIsOpen {
				t.Errorf("got %v, %v", objects, err)
			}
		})
	}
}
