//go:build integration

package workload

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

const deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {nodeSelector: {node: none}, containers: [{name: app, image: "registry.test/busybox:1"}]}`

// deploymentBehind makes a Deployment, and an editor whose requests pass through handle.
func deploymentBehind(t *testing.T, handle func(http.ResponseWriter, *http.Request, http.Handler)) (Editor, *unstructured.Unstructured) {
	t.Helper()
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: testcluster.Front(t, handle), APIKey: "dummy"})
	testfaults.Must(t, err)
	editor := Editor{Client: client, Resource: cluster.Resource{
		GroupVersionResource: appsv1.SchemeGroupVersion.WithResource("deployments"), Kind: "Deployment", Namespaced: true,
	}}
	object := &unstructured.Unstructured{}
	testfaults.Must(t, yaml.Unmarshal([]byte(deployment), &object.Object))
	object, err = client.Objects(editor.Resource, testcluster.Namespace(t)).Create(t.Context(), object, metav1.CreateOptions{})
	testfaults.Must(t, err)
	return editor, object
}

func copyResponse(w http.ResponseWriter, response *httptest.ResponseRecorder) {
	w.Header().Set("Content-Type", response.Header().Get("Content-Type"))
	w.WriteHeader(response.Code)
	_, _ = response.Body.WriteTo(w)
}

func TestScaleLostResponseCountsAsChanged(t *testing.T) {
	t.Parallel()
	var lost atomic.Bool
	editor, object := deploymentBehind(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method != http.MethodPatch || lost.Load() {
			server.ServeHTTP(w, r)
			return
		}
		response := httptest.NewRecorder()
		server.ServeHTTP(response, r)
		if response.Code == http.StatusOK {
			lost.Store(true)
			panic(http.ErrAbortHandler)
		}
		// The controller wrote first, and the client must get the conflict.
		copyResponse(w, response)
	})

	scaled := editor.scale(t.Context(), object, Size{Replicas: 1, IfCount: new(int64)})
	testfaults.Must(t, scaled.Err)
	if !lost.Load() || !scaled.Changed || scaled.Action != apply.PatchAction {
		t.Errorf("lost: %t, changed: %t, action: %q", lost.Load(), scaled.Changed, scaled.Action)
	}
}
