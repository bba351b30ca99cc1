//go:build integration

package openshift

import (
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

func TestBuildFaultsCauseNoRepeatOrUnplannedPrune(t *testing.T) {
	t.Parallel()
	server := e2e.OpenShift(t)
	namespace := testcluster.Namespace(t)
	resource := schema.GroupVersionResource{Group: "build.openshift.io", Version: "v1", Resource: "builds"}
	builds := server.Cluster.Resource(resource).Namespace(namespace)
	var starts atomic.Int32
	front := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		var err error
		switch r.Method + " " + path.Base(r.URL.Path) {
		case "POST instantiate":
			starts.Add(1)
			if strings.Contains(r.URL.Path, "/hangup/") {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusGatewayTimeout)
		case "GET buildconfigs", "GET deploymentconfigs", "GET clusterrolebindings", "DELETE gone-failed":
			w.WriteHeader(http.StatusForbidden)
		case "GET builds":
			err = listBackdated(w, r, builds)
		case "DELETE gone-complete":
			err = replaceBuild(r, builds)
			cluster.ServeHTTP(w, r)
		case "PATCH web-running":
			complete := []byte(`{"status":{"phase":"Complete"}}`)
			_, err = builds.Patch(r.Context(), "web-running", types.MergePatchType, complete, metav1.PatchOptions{})
			cluster.ServeHTTP(w, r)
		default:
			cluster.ServeHTTP(w, r)
		}
		if err != nil {
			t.Error(err)
		}
	})
	e2e.Play{
		File: "../testdata/build_faults.yml", Env: map[string]string{"KUBECONFIG": server.Kubeconfig},
		Vars: map[string]any{"ns": namespace, "front": front, "oc": testenv.Executable("oc", "oc")},
	}.Pass(t)
	if sent := starts.Load(); sent != 2 {
		t.Errorf("2 starts were sent as %d requests", sent)
	}
}

// listBackdated responds with the list of builds, in which gone-cancelled is 30 minutes old and the others are 90 minutes old.
func listBackdated(w http.ResponseWriter, r *http.Request, builds dynamic.ResourceInterface) error {
	list, err := builds.List(r.Context(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, build := range list.Items {
		age := 90 * time.Minute
		if build.GetName() == "gone-cancelled" {
			age = 30 * time.Minute
		}
		build.SetCreationTimestamp(metav1.NewTime(time.Now().Add(-age)))
	}
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(list)
}

// replaceBuild deletes the build that a request names and creates it again, so that it has another UID.
func replaceBuild(r *http.Request, builds dynamic.ResourceInterface) error {
	build, err := builds.Get(r.Context(), path.Base(r.URL.Path), metav1.GetOptions{})
	if err != nil {
		return err
	}
	build.SetResourceVersion("")
	deleteErr := builds.Delete(r.Context(), build.GetName(), metav1.DeleteOptions{})
	_, err = builds.Create(r.Context(), build, metav1.CreateOptions{})
	return errors.Join(deleteErr, err)
}
