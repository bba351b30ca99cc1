package testopenshift

import (
	"net/http"
	"strings"
)

// A TemplateInstance's status is written through a subresource, which its CRD lacks so that tests can create one whole.
func init() {
	features = append(features, func(s *Server) {
		s.api.HandleFunc("/apis/template.openshift.io/v1/namespaces/{namespace}/templateinstances/{name}/status", func(w http.ResponseWriter, r *http.Request) {
			r.URL.Path = strings.TrimSuffix(r.URL.Path, "/status")
			s.relay.ServeHTTP(w, r)
		})
	})
}
