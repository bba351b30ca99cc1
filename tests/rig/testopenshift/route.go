package testopenshift

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
)

var termination = regexp.MustCompile(`"termination": ?"\w+"`)

// OpenShift's own server takes a termination such as Edge, which the CRD alone refuses.
func init() {
	features = append(features, func(s *Server) {
		lowered := func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			if err != nil {
				refuse(w, err)
				return
			}
			r.Body = io.NopCloser(bytes.NewReader(termination.ReplaceAllFunc(body, bytes.ToLower)))
			s.relay.ServeHTTP(w, r)
		}
		const routes = " /apis/route.openshift.io/v1/namespaces/{namespace}/routes"
		for _, pattern := range []string{"POST" + routes, "PUT" + routes + "/{name}", "PATCH" + routes + "/{name}"} {
			s.api.HandleFunc(pattern, lowered)
		}
	})
}
