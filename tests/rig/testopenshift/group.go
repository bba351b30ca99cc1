package testopenshift

import (
	"net/http"

	"k8s.io/apimachinery/pkg/types"
)

func init() {
	features = append(features, func(s *Server) {
		// OpenShift accepts a strategic merge patch, and a CRD does not. A group's users are replaced whole by either kind.
		s.api.HandleFunc("PATCH /apis/user.openshift.io/v1/groups/{name}", func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Content-Type") == string(types.StrategicMergePatchType) {
				r.Header.Set("Content-Type", string(types.MergePatchType))
			}
			s.relay.ServeHTTP(w, r)
		})
	})
}
