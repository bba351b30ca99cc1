// Package testopenshift makes the test cluster look like OpenShift, for tests only.
//
// Stored kinds are CRDs on the real cluster. A proxy in front of it adds OAuth, and the APIs whose responses OpenShift computes.
package testopenshift

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"kubeplay/tests/rig/testcluster"
)

const adminToken = "stand-in-administrator"

// Server is the stand-in, on the loopback address.
type Server struct {
	*httptest.Server

	// Kubeconfig is the path of the administrator's kubeconfig for this server.
	Kubeconfig string
	// Cluster is the real cluster, as its administrator.
	Cluster dynamic.Interface

	config *rest.Config
	relay  http.Handler
	// computedGroups are the API groups that have no CRD.
	computedGroups []string
	// public serves requests with no token. api requires one, and forwards to the real cluster what it has no handler for.
	public, api *http.ServeMux
	// userOf returns the user of a token that the OAuth server has issued.
	userOf func(ctx context.Context, token string) (user string, valid bool)
}

// features are the functions that each add one API's handlers. Each file registers its own in init.
var features []func(*Server)

// Start installs the stored kinds on the cluster, starts the stand-in, and writes its kubeconfig into dir.
func Start(ctx context.Context, kubeconfig, dir string) (*Server, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	s := &Server{
		Kubeconfig: filepath.Join(dir, "openshift.kubeconfig"),
		config:     config,
		public:     http.NewServeMux(),
		api:        http.NewServeMux(),
	}
	s.userOf = func(context.Context, string) (string, bool) { return "", false }
	s.Cluster, err = dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	s.relay, err = testcluster.NewRelay(config)
	if err != nil {
		return nil, err
	}
	if err := s.installKinds(ctx); err != nil {
		return nil, err
	}
	s.public.HandleFunc("/", s.authenticate)
	s.api.Handle("/", s.relay)
	for _, add := range features {
		add(s)
	}
	s.Server = httptest.NewUnstartedServer(s.public)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	return s, clientcmd.WriteToFile(api.Config{
		CurrentContext: "test",
		Contexts:       map[string]*api.Context{"test": {Cluster: "test", AuthInfo: "admin"}},
		Clusters:       map[string]*api.Cluster{"test": {Server: s.URL, CertificateAuthorityData: s.CA()}},
		AuthInfos:      map[string]*api.AuthInfo{"admin": {Token: adminToken}},
	}, s.Kubeconfig)
}

// CA is the server's own certificate, as PEM.
func (s *Server) CA() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
}

// Stop shuts the server down, and ends the watches that are still open.
func (s *Server) Stop() {
	s.CloseClientConnections()
	s.Close()
}

// authenticate turns a token into impersonation headers, so that the real cluster's RBAC authorizes its user.
func (s *Server) authenticate(w http.ResponseWriter, r *http.Request) {
	if token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); token != adminToken {
		user, valid := s.userOf(r.Context(), token)
		if !valid {
			writeError(w, apierrors.NewUnauthorized("Unauthorized"))
			return
		}
		r.Header.Set("Impersonate-User", user)
		r.Header["Impersonate-Group"] = []string{"system:authenticated", "system:authenticated:oauth"}
	}
	s.api.ServeHTTP(w, r)
}

// userName is who an authenticated request acts as.
func userName(r *http.Request) string { return cmp.Or(r.Header.Get("Impersonate-User"), "admin") }

// clientOf returns the real cluster as the request's user.
func (s *Server) clientOf(r *http.Request) dynamic.Interface {
	config := rest.CopyConfig(s.config)
	config.Impersonate = rest.ImpersonationConfig{
		UserName: r.Header.Get("Impersonate-User"),
		Groups:   r.Header.Values("Impersonate-Group"),
	}
	return dynamic.NewForConfigOrDie(config) // Start has made a client of this config.
}

// record relays a copy of the request with another method and body, and returns the response.
func (s *Server) record(r *http.Request, method string, body []byte) *httptest.ResponseRecorder {
	request := r.Clone(r.Context())
	recorded := httptest.NewRecorder()
	request.Method = method
	request.Body = io.NopCloser(bytes.NewReader(body))
	request.ContentLength = int64(len(body))
	request.Header.Del("Accept-Encoding")
	s.relay.ServeHTTP(recorded, request)
	return recorded
}

// replay writes a recorded response with another body.
func replay(w http.ResponseWriter, recorded *httptest.ResponseRecorder, body []byte) {
	maps.Copy(w.Header(), recorded.Header())
	w.Header().Del("Content-Length")
	w.WriteHeader(recorded.Code)
	_, _ = w.Write(body) // An error means that the client has gone.
}

// toTyped converts the result of a dynamic client's call to an API type, and passes its error through.
func toTyped[T any](object runtime.Unstructured, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(object.UnstructuredContent(), typed)
}

// toUnstructured converts a pointer to an API type for a dynamic client.
func toUnstructured(typed any) *unstructured.Unstructured {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed) // Every API type converts.
	return &unstructured.Unstructured{Object: fields}
}

func dryRunOf(r *http.Request) []string { return r.URL.Query()["dryRun"] }

// objects returns a stored kind of an OpenShift group, such as objects("build", "builds").
func (s *Server) objects(group, plural string) dynamic.NamespaceableResourceInterface {
	return s.Cluster.Resource(schema.GroupVersionResource{Group: group + ".openshift.io", Version: "v1", Resource: plural})
}

// writeJSON responds with a status code and a JSON body.
func writeJSON(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // An error means that the client has gone.
}

// writeError responds with an error as a Status. An API error keeps its code, and any other error becomes a 400.
func writeError(w http.ResponseWriter, err error) {
	statusErr, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus {
		statusErr = apierrors.NewBadRequest(err.Error())
	}
	status := statusErr.ErrStatus
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	writeJSON(w, int(status.Code), status)
}
