package testopenshift

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
)

// An Image is named by its digest, but a custom resource's name can hold no colon, so it is stored with a hyphen.
var (
	digestName = regexp.MustCompile(`("name": ?"sha256):`)
	storedName = regexp.MustCompile(`("name": ?"sha256)-`)
)

func init() {
	features = append(features, func(s *Server) {
		const group = "/apis/image.openshift.io/v1"
		s.api.HandleFunc(group+"/images", s.relayImages)
		s.api.HandleFunc(group+"/images/{name}", s.relayImages)
		s.api.HandleFunc("PUT "+group+"/namespaces/{namespace}/imagestreams/{name}/status", func(w http.ResponseWriter, r *http.Request) {
			r.URL.Path = strings.TrimSuffix(r.URL.Path, "/status")
			s.relay.ServeHTTP(w, r)
		})
	})
}

// relayImages does not serve watches.
func (s *Server) relayImages(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		refuse(w, err)
		return
	}
	r.URL.Path, r.URL.RawPath = strings.Replace(r.URL.Path, "sha256:", "sha256-", 1), ""
	r.Header.Del("Accept-Encoding")
	send := func(method string, body []byte) *httptest.ResponseRecorder {
		request, recorded := r.Clone(r.Context()), httptest.NewRecorder()
		request.Method, request.Body, request.ContentLength = method, io.NopCloser(bytes.NewReader(body)), int64(len(body))
		s.relay.ServeHTTP(recorded, request)
		return recorded
	}
	var deleted *httptest.ResponseRecorder
	if r.Method == http.MethodDelete {
		deleted = send(http.MethodGet, nil)
	}
	recorded := send(r.Method, digestName.ReplaceAll(body, []byte("$1-")))
	// OpenShift answers a deletion with the Image.
	if deleted != nil && recorded.Code == http.StatusOK {
		recorded = deleted
	}
	maps.Copy(w.Header(), recorded.Header())
	w.Header().Del("Content-Length")
	w.WriteHeader(recorded.Code)
	_, _ = w.Write(storedName.ReplaceAll(recorded.Body.Bytes(), []byte("$1:"))) // The client has gone.
}
