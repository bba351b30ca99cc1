package testopenshift

import (
	"encoding/json"
	"net/http"

	projectv1 "github.com/openshift/api/project/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const requesterAnnotation = "openshift.io/requester"

func init() {
	features = append(features, func(s *Server) {
		s.advertise("project", metav1.APIResource{Name: "projectrequests", Kind: "ProjectRequest", Verbs: []string{"create", "list"}})
		s.api.HandleFunc("POST /apis/project.openshift.io/v1/projectrequests", s.requestProject)
		s.api.HandleFunc("/apis/project.openshift.io/v1/projects/{name}", s.ownProject)
		s.api.HandleFunc("GET /apis/project.openshift.io/v1/projects", func(w http.ResponseWriter, r *http.Request) {
			// OpenShift ignores it here.
			query := r.URL.Query()
			query.Del("fieldSelector")
			r.URL.RawQuery = query.Encode()
			s.relay.ServeHTTP(w, r)
		})
	})
}

// requestProject makes the project, its namespace, and its requester's binding. As on OpenShift, it does so for a dry run too.
func (s *Server) requestProject(w http.ResponseWriter, r *http.Request) {
	var request projectv1.ProjectRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		refuse(w, err)
		return
	}
	object := func(apiVersion, kind, name string, fields map[string]any) *unstructured.Unstructured {
		made := &unstructured.Unstructured{Object: fields}
		made.SetAPIVersion(apiVersion)
		made.SetKind(kind)
		made.SetName(name)
		return made
	}
	project := object(projectv1.GroupVersion.String(), "Project", request.Name, map[string]any{"status": map[string]any{"phase": "Active"}})
	project.SetAnnotations(map[string]string{
		requesterAnnotation: userName(r), "openshift.io/display-name": request.DisplayName, "openshift.io/description": request.Description,
	})
	project, err := s.objects("project", "projects").Create(r.Context(), project, metav1.CreateOptions{})
	if err != nil {
		refuse(w, err)
		return
	}
	namespace := object("v1", "Namespace", request.Name, nil)
	namespace.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: project.GetAPIVersion(), Kind: "Project", Name: project.GetName(), UID: project.GetUID()}})
	binding := object(rbacv1.SchemeGroupVersion.String(), "RoleBinding", "admin", map[string]any{
		"roleRef":  map[string]any{"apiGroup": rbacv1.GroupName, "kind": "ClusterRole", "name": "admin"},
		"subjects": []any{map[string]any{"kind": "User", "name": userName(r)}},
	})
	if _, err = s.Cluster.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Create(r.Context(), namespace, metav1.CreateOptions{}); err == nil {
		_, err = s.Cluster.Resource(rbacv1.SchemeGroupVersion.WithResource("rolebindings")).Namespace(request.Name).Create(r.Context(), binding, metav1.CreateOptions{})
	}
	if err != nil {
		refuse(w, err)
		return
	}
	answer(w, http.StatusCreated, project)
}

// ownProject lets a requester reach their project. Any other is forbidden, whether it exists or not, as on OpenShift.
func (s *Server) ownProject(w http.ResponseWriter, r *http.Request) {
	project, err := s.objects("project", "projects").Get(r.Context(), r.PathValue("name"), metav1.GetOptions{})
	if err == nil && project.GetAnnotations()[requesterAnnotation] == userName(r) {
		r.Header.Del("Impersonate-User")
		r.Header.Del("Impersonate-Group")
	}
	s.relay.ServeHTTP(w, r)
}
