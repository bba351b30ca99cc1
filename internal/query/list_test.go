//go:build integration

package query_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
	"kubeplay/tests/rig/testcluster"
)

// through returns a client whose requests to the test cluster pass through handle.
func through(t *testing.T, handle func(http.ResponseWriter, *http.Request, http.Handler)) *cluster.Client {
	t.Helper()
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: testcluster.Front(t, handle), APIKey: "unused"})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// withExpiringPages selects three real objects through a proxy that cuts pages to two, and expires some continue tokens.
func withExpiringPages(t *testing.T, expiries int32) (*cluster.Client, query.Selection) {
	t.Helper()
	var expired atomic.Int32
	client := through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		parameters := r.URL.Query()
		if parameters.Has("continue") && expired.Add(1) <= expiries {
			http.Error(w, "the continue token is too old", http.StatusGone)
			return
		}
		if parameters.Has("limit") {
			parameters.Set("limit", "2")
			r.URL.RawQuery = parameters.Encode()
		}
		server.ServeHTTP(w, r)
	})
	selection := query.Selection{Resource: configMaps, Namespace: testcluster.Namespace(t), Labels: "ours"}
	for _, name := range []string{"a", "b", "c"} {
		object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"ours": ""}}}
		_, err := client.Typed().CoreV1().ConfigMaps(selection.Namespace).Create(t.Context(), object, metav1.CreateOptions{})
		if err != nil {
			t.Fatal(err)
		}
	}
	return client, selection
}

func TestListRestartsAfterExpiry(t *testing.T) {
	for kind, metadataOnly := range map[string]bool{"ConfigMap": false, "PartialObjectMetadata": true} {
		client, selection := withExpiringPages(t, 1)
		selection.MetadataOnly = metadataOnly
		objects, err := query.List(t.Context(), client, selection)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, object := range objects {
			got = append(got, object.GetKind()+" "+object.GetName())
		}
		if diff := cmp.Diff([]string{kind + " a", kind + " b", kind + " c"}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestListFailsWhenAlwaysExpired(t *testing.T) {
	client, selection := withExpiringPages(t, 100)
	objects, err := query.List(t.Context(), client, selection)
	if err == nil || !strings.Contains(err.Error(), "narrow it") || objects != nil {
		t.Errorf("got %d objects and %v", len(objects), err)
	}
}

func TestListEscapesName(t *testing.T) {
	client, selection := withExpiringPages(t, 0)
	for name, want := range map[string]int{"a": 1, "a,metadata.name=a": 0, "a?watch=true": 0} {
		for _, labels := range []string{"", "ours"} {
			selection.Name = name
			selection.Labels = labels
			if objects, err := query.List(t.Context(), client, selection); err != nil || len(objects) != want {
				t.Errorf("%q with labels %q: got %d objects and %v", name, labels, len(objects), err)
			}
		}
	}
	selection.Name = "../secrets"
	if _, err := query.List(t.Context(), client, selection); err == nil || !strings.Contains(err.Error(), `the name "../secrets"`) {
		t.Errorf("got %v", err)
	}
}
