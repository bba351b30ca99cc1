package applyset

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/cluster"
)

// documents holds the fake server's discovery documents by path.
var documents = map[string]any{
	"/apis": metav1.APIGroupList{Groups: []metav1.APIGroup{}},
	"/api/v1": metav1.APIResourceList{APIResources: []metav1.APIResource{
		served("Namespace", false), served("Secret", true), served("Service", true), served("ReplicationController", true),
	}},
}

func served(kind string, namespaced bool) metav1.APIResource {
	verbs := []string{"get", "list", "create", "update", "patch", "delete"}
	return metav1.APIResource{Name: strings.ToLower(kind) + "s", Kind: kind, Namespaced: namespaced, Verbs: verbs}
}

// fakeServer is an API server in memory, for a few core kinds. It checks no precondition, and takes each patch as a JSON merge.
type fakeServer struct {
	client *cluster.Client

	mu sync.Mutex
	// objects holds each object by its path.
	objects map[string]*unstructured.Unstructured
	version int
	// writes has an entry such as "POST services/web" for each write that is not a dry run.
	writes []string
	// before, if set, is called ahead of each such write. It returns a status with which to fail the write, or 0.
	before func(write string) int
}

func newFakeServer(t *testing.T) *fakeServer {
	t.Helper()
	s := &fakeServer{objects: map[string]*unstructured.Unstructured{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: server.URL, APIKey: "dummy"})
	if err != nil {
		t.Fatal(err)
	}
	s.client = client
	return s
}

// get returns the stored object "resource/name" of the namespace shop, or nil.
func (s *fakeServer) get(name string) *unstructured.Unstructured {
	return s.objects["/api/v1/namespaces/shop/"+name]
}

func (s *fakeServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var response any
	var code int
	if r.Method == http.MethodGet {
		response, code = s.read(r)
	} else {
		response, code = s.write(r)
	}
	if code != http.StatusOK {
		status := metav1.Status{Status: metav1.StatusFailure, Code: int32(code), Message: http.StatusText(code)}
		status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		response = status
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(response)
}

// read serves a discovery document, an object, or a list within a namespace.
func (s *fakeServer) read(r *http.Request) (any, int) {
	if document := documents[r.URL.Path]; document != nil {
		return document, http.StatusOK
	}
	if object := s.objects[r.URL.Path]; object != nil {
		return object, http.StatusOK
	}
	if path.Dir(r.URL.Path) != "/api/v1/namespaces/shop" {
		return nil, http.StatusNotFound
	}
	selector, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err != nil {
		return nil, http.StatusBadRequest
	}
	items := []any{}
	for key, object := range s.objects {
		if path.Dir(key) == r.URL.Path && selector.Matches(labels.Set(object.GetLabels())) {
			items = append(items, object)
		}
	}
	return map[string]any{"apiVersion": "v1", "kind": "List", "items": items}, http.StatusOK
}

// write serves a POST, PUT, PATCH or DELETE.
func (s *fakeServer) write(r *http.Request) (any, int) {
	body, _ := io.ReadAll(r.Body)
	key := r.URL.Path
	if r.Method == http.MethodPatch {
		live, _ := json.Marshal(s.objects[key])
		body, _ = jsonpatch.MergePatch(live, body)
	}
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(body); err != nil {
		return nil, http.StatusBadRequest
	}
	if r.Method == http.MethodPost {
		key += "/" + object.GetName()
	}
	object.SetUID(types.UID(key))
	if r.URL.Query().Has("dryRun") || object.Object["dryRun"] != nil {
		return object, http.StatusOK
	}
	write := fmt.Sprintf("%s %s/%s", r.Method, path.Base(path.Dir(key)), path.Base(key))
	if s.before != nil {
		if code := s.before(write); code != 0 {
			return nil, code
		}
	}
	s.writes = append(s.writes, write)
	s.version++
	object.SetResourceVersion(strconv.Itoa(s.version))
	s.objects[key] = object
	if r.Method == http.MethodDelete {
		delete(s.objects, key)
	}
	return object, http.StatusOK
}
