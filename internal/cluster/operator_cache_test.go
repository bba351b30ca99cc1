//go:build integration

package cluster

import (
	"io"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// A real operator's cache is stale only briefly. This test's fake cache is always stale.
func TestCacheBypassIgnoresStaleResponses(t *testing.T) {
	t.Parallel()
	front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		query := r.URL.Query()
		if r.Method != http.MethodGet || strings.Contains(r.URL.Path, "/watch/") || query.Has("fieldSelector") && !query.Has("watch") {
			cluster.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Cache", "HIT")
		_, _ = io.WriteString(w, `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"stale"}}`)
	})
	ctx := t.Context()
	namespace := testcluster.Namespace(t)
	core := connect(t, newPool(t), through(front)).Typed().CoreV1()
	secrets := core.Secrets(namespace)
	_, err := secrets.Get(ctx, "a", metav1.GetOptions{})
	want(t, "IsNotFound", apierrors.IsNotFound(err), true)
	list, err := secrets.List(ctx, metav1.ListOptions{})
	must(t, err)
	watch, err := secrets.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=a", ResourceVersion: list.ResourceVersion})
	must(t, err)
	defer watch.Stop()
	for _, name := range []string{"other", "a"} {
		_, err = secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		must(t, err)
	}
	want(t, "watched", (<-watch.ResultChan()).Object.(*corev1.Secret).Name, "a")
	secret, err := secrets.Get(ctx, "a", metav1.GetOptions{})
	must(t, err)
	want(t, "read", secret.Name, "a")
	own, err := core.Namespaces().Get(ctx, namespace, metav1.GetOptions{})
	must(t, err)
	want(t, "namespace", own.Name, namespace)
}

func TestCacheBypassKeepsTheFieldSelector(t *testing.T) {
	t.Parallel()
	front := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodGet {
			w.Header().Set("X-Cache", "HIT")
		}
		cluster.ServeHTTP(w, r)
	})
	secrets := connect(t, newPool(t), through(front)).Typed().CoreV1().Secrets(testcluster.Namespace(t))
	for _, name := range []string{"a", "other"} {
		_, err := secrets.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		must(t, err)
	}
	list, err := secrets.List(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=a"})
	must(t, err)
	want(t, "matches", len(list.Items), 1)
}
