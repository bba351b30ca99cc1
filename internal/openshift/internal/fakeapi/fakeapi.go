// Package fakeapi is a minimal API server for the unit tests of the OpenShift packages.
//
// It serves discovery and reads from a fixed list of objects. It stores no write: it records each one, and a test
// supplies the response with Reply or Handle.
package fakeapi

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"kubeplay/internal/cluster"
)

// servedKind is a kind that the server has in its discovery.
type servedKind struct {
	apiVersion, kind, plural string
	namespaced               bool
}

var servedKinds = []servedKind{
	{"v1", "ReplicationController", "replicationcontrollers", true},
	{"v1", "Service", "services", true},
	{"apps.openshift.io/v1", "DeploymentConfig", "deploymentconfigs", true},
	{"build.openshift.io/v1", "Build", "builds", true},
	{"build.openshift.io/v1", "BuildConfig", "buildconfigs", true},
	{"image.openshift.io/v1", "ImageStream", "imagestreams", true},
	{"image.openshift.io/v1", "ImageStreamImport", "imagestreamimports", true},
	{"oauth.openshift.io/v1", "OAuthClientAuthorization", "oauthclientauthorizations", false},
	{"project.openshift.io/v1", "Project", "projects", false},
	{"project.openshift.io/v1", "ProjectRequest", "projectrequests", false},
	{"rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles", false},
	{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings", false},
	{"rbac.authorization.k8s.io/v1", "Role", "roles", true},
	{"rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings", true},
	{"security.openshift.io/v1", "SecurityContextConstraints", "securitycontextconstraints", false},
	{"template.openshift.io/v1", "ProcessedTemplate", "processedtemplates", true},
	{"template.openshift.io/v1", "TemplateInstance", "templateinstances", true},
	{"user.openshift.io/v1", "Group", "groups", false},
	{"user.openshift.io/v1", "User", "users", false},
}

// Write is a request that was not a GET.
type Write struct{ Method, Path, Body string }

// Server is a running fake, which is closed when the test ends.
type Server struct {
	// URL is the server's HTTPS address.
	URL string
	// Client is connected to the server, and trusts its certificate.
	Client *cluster.Client

	t         *testing.T
	ca        []byte
	objects   []*unstructured.Unstructured
	overrides *http.ServeMux

	mu     sync.Mutex
	writes []Write
}

// Object parses an object from the inside of a YAML flow mapping. For a served kind, apiVersion may be left out.
func Object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+text+"}"), &object.Object); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	for _, served := range servedKinds {
		if served.kind == object.GetKind() && object.GetAPIVersion() == "" {
			object.SetAPIVersion(served.apiVersion)
		}
	}
	return object
}

// New starts a server that holds the objects, which are written as for Object.
func New(t *testing.T, objects ...string) *Server {
	t.Helper()
	s := &Server{t: t, overrides: http.NewServeMux()}
	for _, text := range objects {
		s.objects = append(s.objects, Object(t, text))
	}
	reads := s.readHandler()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.record(r)
		if _, pattern := s.overrides.Handler(r); pattern != "" {
			s.overrides.ServeHTTP(w, r)
		} else {
			reads.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	s.ca = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	client, err := cluster.NewPool().Connect(t.Context(), s.Options(s.URL, "dummy"))
	if err != nil {
		t.Fatal(err)
	}
	s.Client = client
	return s
}

// Options returns the options of a client for host that trusts this server's certificate, and reads no kubeconfig.
func (s *Server) Options(host, token string) cluster.Options {
	const caPath = "/fakeapi/ca.pem"
	return cluster.Options{Host: host, APIKey: token, NoKubeconfig: true, CACert: caPath, Files: map[string][]byte{caPath: s.ca}}
}

// Handle serves the requests that match an http.ServeMux pattern, in place of the default behaviour.
func (s *Server) Handle(pattern string, handler http.HandlerFunc) {
	s.overrides.HandleFunc(pattern, handler)
}

// Reply responds to the requests that match a pattern with an object, which is written as for Object.
func (s *Server) Reply(pattern, object string) {
	s.t.Helper()
	fields := Object(s.t, object).Object
	s.Handle(pattern, func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, fields) })
}

// Fail responds to the requests that match a pattern with an HTTP error.
func (s *Server) Fail(pattern string, code int) {
	s.Handle(pattern, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) })
}

// Writes returns the writes so far, in order.
func (s *Server) Writes() []Write {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.writes)
}

// record notes a request if it is a write, and leaves its body readable.
func (s *Server) record(r *http.Request) {
	if r.Method == http.MethodGet {
		return
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writes = append(s.writes, Write{Method: r.Method, Path: r.URL.Path, Body: string(bytes.TrimSpace(body))})
}

// readHandler serves discovery, and a get and a list for each kind.
func (s *Server) readHandler() http.Handler {
	mux := http.NewServeMux()
	discovery := map[string][]metav1.APIResource{}
	for _, served := range servedKinds {
		root := "GET /apis/" + served.apiVersion
		if served.apiVersion == "v1" {
			root = "GET /api/v1"
		}
		discovery[root] = append(discovery[root], metav1.APIResource{
			Name: served.plural, Kind: served.kind, Namespaced: served.namespaced, Verbs: []string{"get", "list", "watch"},
		})
		for _, scope := range []string{"/", "/namespaces/{namespace}/"} {
			mux.HandleFunc(root+scope+served.plural, s.serveKind(served))
			mux.HandleFunc(root+scope+served.plural+"/{name}", s.serveKind(served))
		}
	}
	for root, resources := range discovery {
		mux.HandleFunc(root, func(w http.ResponseWriter, _ *http.Request) {
			writeJSON(w, map[string]any{"kind": "APIResourceList", "resources": resources})
		})
	}
	return mux
}

// serveKind returns the handler for a get or a list of one kind. It ignores selectors.
func (s *Server) serveKind(served servedKind) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		namespace := r.PathValue("namespace")
		name := r.PathValue("name")
		items := []any{}
		for _, object := range s.objects {
			inNamespace := namespace == "" || object.GetNamespace() == namespace
			if object.GetKind() == served.kind && inNamespace && (name == "" || object.GetName() == name) {
				items = append(items, object.Object)
			}
		}
		switch {
		case name == "":
			writeJSON(w, map[string]any{"apiVersion": served.apiVersion, "kind": served.kind + "List", "items": items})
		case len(items) == 0:
			http.NotFound(w, r)
		default:
			writeJSON(w, items[0])
		}
	}
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value)
}
