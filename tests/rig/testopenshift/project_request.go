package testopenshift

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	authorizationv1 "github.com/openshift/api/authorization/v1"
	projectv1 "github.com/openshift/api/project/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

const requesterAnnotation = "openshift.io/requester"

var reservedProject = regexp.MustCompile(`^(openshift|kubernetes|kube)(-|$)`)

// mayRequest reports whether the user may request a project: an administrator
// may, and so may anyone who has logged in through OAuth.
func (s *Server) mayRequest(r *http.Request) bool {
	return slices.Contains(r.Header.Values("Impersonate-Group"), "system:authenticated:oauth") || s.authorizeProject(r, "create", "") == nil
}

// reviewRequests serves the one access review that `oc login` sends: whether the user may request a project.
func (s *Server) reviewRequests(w http.ResponseWriter, r *http.Request) {
	var review authorizationv1.SubjectAccessReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Resource != "projectrequests" {
		writeError(w, errors.New("the stand-in reviews only access to projectrequests"))
		return
	}
	writeJSON(w, http.StatusCreated, authorizationv1.SubjectAccessReviewResponse{
		TypeMeta: metav1.TypeMeta{APIVersion: authorizationv1.GroupVersion.String(), Kind: "SubjectAccessReviewResponse"},
		Allowed:  s.mayRequest(r),
	})
}

// requestProject makes the namespace and its requester's binding. As on OpenShift, it does so for a dry run too.
func (s *Server) requestProject(r *http.Request) (*projectv1.Project, error) {
	var request projectv1.ProjectRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return nil, err
	}
	if !s.mayRequest(r) {
		return nil, forbidden(r, "create", "projectrequests", "")
	}
	if prefix := reservedProject.FindString(request.Name); prefix != "" {
		cause := fmt.Errorf("cannot request a project starting with %q", prefix)
		return nil, apierrors.NewForbidden(projectv1.Resource("project"), request.Name, cause)
	}
	project := &projectv1.Project{ObjectMeta: metav1.ObjectMeta{Name: request.Name, Annotations: map[string]string{
		requesterAnnotation: userName(r), displayNameAnnotation: request.DisplayName, descriptionAnnotation: request.Description,
	}}}
	project, err := toTyped[projectv1.Project](s.namespaces().Create(r.Context(), namespaceOf(project), metav1.CreateOptions{}))
	if apierrors.IsAlreadyExists(err) {
		return nil, apierrors.NewAlreadyExists(projectv1.Resource("project"), request.Name)
	}
	if err != nil {
		return nil, err
	}
	if err := s.makeAdmin(r.Context(), request.Name, userName(r)); err != nil {
		return nil, err
	}
	// OpenShift too responds only when the binding is in force.
	isAdmin := func(context.Context) (bool, error) { return s.authorizeProject(r, "get", request.Name) == nil, nil }
	return project, wait.PollUntilContextTimeout(r.Context(), 10*time.Millisecond, 10*time.Second, true, isAdmin)
}

// makeAdmin binds a user to the ClusterRole admin in a project.
// It adds a Role for OpenShift's kinds, which admin covers only on OpenShift.
func (s *Server) makeAdmin(ctx context.Context, project, user string) error {
	create := func(kind string, object any) error {
		fields := toUnstructured(object)
		fields.SetGroupVersionKind(rbacv1.SchemeGroupVersion.WithKind(kind))
		resource := rbacv1.SchemeGroupVersion.WithResource(strings.ToLower(kind) + "s")
		_, err := s.Cluster.Resource(resource).Namespace(project).Create(ctx, fields, metav1.CreateOptions{})
		return err
	}
	bind := func(kind, role string) error {
		return create("RoleBinding", &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: role},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: role},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
		})
	}
	groups := []string{"apps.openshift.io", "build.openshift.io", "image.openshift.io", "route.openshift.io", "template.openshift.io"}
	role := &rbacv1.Role{
		ObjectMeta: metav1.ObjectMeta{Name: "openshift"},
		Rules:      []rbacv1.PolicyRule{{APIGroups: groups, Resources: []string{"*"}, Verbs: []string{"*"}}},
	}
	return errors.Join(create("Role", role), bind("Role", role.Name), bind("ClusterRole", "admin"))
}
