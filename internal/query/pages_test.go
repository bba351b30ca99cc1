package query_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

var configMaps = cluster.Resource{
	GroupVersionResource: corev1.SchemeGroupVersion.WithResource("configmaps"),
	Kind:                 "ConfigMap",
	Namespaced:           true,
}

// servePages returns a client of a server that responds to every request with the page of ConfigMaps that page returns.
func servePages(t *testing.T, page func(r *http.Request) (items []string, next string)) *cluster.Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		items, next := page(r)
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"apiVersion":"v1","kind":"ConfigMapList","metadata":{"continue":%q},"items":[%s]}`,
			next, strings.Join(items, ","))
	}))
	t.Cleanup(server.Close)
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: server.URL, APIKey: "dummy"})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestListTransformsPageByPage(t *testing.T) {
	const total = 20000
	var transformed atomic.Int64
	client := servePages(t, func(r *http.Request) (items []string, next string) {
		from, _ := strconv.Atoi(r.URL.Query().Get("continue"))
		limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
		if limit == 0 || limit > 1000 || transformed.Load() != int64(from) {
			t.Errorf("asked for %d objects from %d, with %d transformed", limit, from, transformed.Load())
		}
		for i := from; i < min(from+limit, total); i++ {
			items = append(items, fmt.Sprintf(`{"metadata":{"name":"%d"},"data":{"big":"x"}}`, i))
		}
		if limit > 0 && from+limit < total {
			next = strconv.Itoa(from + limit)
		}
		return items, next
	})
	dropData := func(object *unstructured.Unstructured) *unstructured.Unstructured {
		transformed.Add(1)
		delete(object.Object, "data")
		return object
	}
	objects, err := query.List(t.Context(), client, query.Selection{Resource: configMaps, Transform: dropData})
	if err != nil || len(objects) != total {
		t.Fatalf("got %d objects and %v", len(objects), err)
	}
	want := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "19999"}}
	if diff := cmp.Diff(want, objects[total-1].Object); diff != "" {
		t.Error(diff)
	}
}

func TestListWithBrokenPagingReturnsEachObjectOnce(t *testing.T) {
	for name, token := range map[string]func(page int32) string{
		"the same token": func(int32) string { return "continue-not-supported" },
		"new tokens":     func(page int32) string { return fmt.Sprint(page) },
	} {
		t.Run(name, func(t *testing.T) {
			var pages atomic.Int32
			client := servePages(t, func(*http.Request) ([]string, string) {
				return []string{`{"metadata":{"name":"a"}}`}, token(pages.Add(1))
			})
			objects, err := query.List(t.Context(), client, query.Selection{Resource: configMaps})
			if err != nil || len(objects) != 1 || pages.Load() != 3 {
				t.Errorf("got %d objects from %d pages, and %v", len(objects), pages.Load(), err)
			}
		})
	}
}

func TestListFiltersByNameIfServerIgnoresSelector(t *testing.T) {
	client := servePages(t, func(*http.Request) ([]string, string) {
		return []string{`{"metadata":{"name":"a"}}`, `{"metadata":{"name":"b"}}`}, ""
	})
	objects, err := query.List(t.Context(), client, query.Selection{Resource: configMaps, Name: "b"})
	if err != nil || len(objects) != 1 || objects[0].GetName() != "b" {
		t.Errorf("got %v, %v", objects, err)
	}
}
