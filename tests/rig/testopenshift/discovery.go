package testopenshift

import (
	"encoding/json"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func init() {
	features = append(features, func(s *Server) {
		// Replacing the Accept header turns off aggregated discovery, so that advertise can add to each group's list.
		s.api.HandleFunc("GET /api", func(w http.ResponseWriter, r *http.Request) {
			r.Header.Set("Accept", "application/json")
			s.relay.ServeHTTP(w, r)
		})
		s.api.HandleFunc("GET /apis", s.listGroups)
	})
}

// listGroups serves the cluster's API groups, with the computed ones added.
func (s *Server) listGroups(w http.ResponseWriter, r *http.Request) {
	r.Header.Set("Accept", "application/json")
	recorded := s.record(r, http.MethodGet, nil)
	var list metav1.APIGroupList
	if err := json.Unmarshal(recorded.Body.Bytes(), &list); err != nil {
		writeError(w, err)
		return
	}
	for _, group := range s.computedGroups {
		version := metav1.GroupVersionForDiscovery{GroupVersion: group + "/v1", Version: "v1"}
		list.Groups = append(list.Groups, metav1.APIGroup{
			Name:             group,
			Versions:         []metav1.GroupVersionForDiscovery{version},
			PreferredVersion: version,
		})
	}
	writeJSON(w, recorded.Code, list)
}

// advertise adds resources that the stand-in computes to the discovery of a group with stored kinds. Call it once for a group.
func (s *Server) advertise(group string, computed ...metav1.APIResource) {
	s.api.HandleFunc("GET /apis/"+group+".openshift.io/v1", func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Accept", "application/json")
		recorded := s.record(r, http.MethodGet, nil)
		var list metav1.APIResourceList
		if err := json.Unmarshal(recorded.Body.Bytes(), &list); err != nil {
			writeError(w, err)
			return
		}
		list.APIResources = slices.Concat(computed, list.APIResources) // As processedtemplates comes before templates.
		writeJSON(w, recorded.Code, list)
	})
}

// advertiseGroup is advertise for a group that has no stored kind, and so does not show on the real cluster.
func (s *Server) advertiseGroup(group string, computed ...metav1.APIResource) {
	group += ".openshift.io"
	s.computedGroups = append(s.computedGroups, group)
	s.api.HandleFunc("GET /apis/"+group+"/v1", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, metav1.APIResourceList{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: group + "/v1", APIResources: computed,
		})
	})
}
