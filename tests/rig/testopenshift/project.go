package testopenshift

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	projectv1 "github.com/openshift/api/project/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/dynamic"
)

const (
	displayNameAnnotation = "openshift.io/display-name"
	descriptionAnnotation = "openshift.io/description"
)

func init() {
	features = append(features, func(s *Server) {
		projects := metav1.APIResource{Name: "projects", Kind: "Project", Verbs: append(slices.Clone(viewVerbs), "watch")}
		requests := metav1.APIResource{Name: "projectrequests", Kind: "ProjectRequest", Verbs: []string{"create", "list"}}
		s.advertiseGroup("project", requests, projects)
		// A Project is a view of its Namespace.
		served := view[projectv1.Project]{
			group: "project", resource: projects,
			get: s.getProject, list: s.listProjects, create: s.createProject, update: s.updateProject, remove: s.deleteProject,
		}
		served.register(s)
		s.api.HandleFunc("POST /apis/project.openshift.io/v1/projectrequests", served.serve(http.StatusCreated, s.requestProject))
		s.api.HandleFunc("POST /apis/authorization.openshift.io/v1/subjectaccessreviews", s.reviewRequests)
	})
}

func (s *Server) namespaces() dynamic.ResourceInterface {
	return s.Cluster.Resource(corev1.SchemeGroupVersion.WithResource("namespaces"))
}

// authorizeProject returns a 403 unless the user is the project's admin, whether it exists or not.
// With no name, the user must be the admin of all.
func (s *Server) authorizeProject(r *http.Request, verb, name string) error {
	reviews := s.clientOf(r).Resource(authorizationv1.SchemeGroupVersion.WithResource("selfsubjectaccessreviews"))
	request := &authorizationv1.SelfSubjectAccessReview{
		TypeMeta: metav1.TypeMeta{APIVersion: authorizationv1.SchemeGroupVersion.String(), Kind: "SelfSubjectAccessReview"},
	}
	request.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Namespace: name, Verb: "create", Group: rbacv1.GroupName, Resource: "rolebindings",
	}
	response, err := reviews.Create(r.Context(), toUnstructured(request), metav1.CreateOptions{})
	review, err := toTyped[authorizationv1.SelfSubjectAccessReview](response, err)
	if err != nil || review.Status.Allowed {
		return err
	}
	return forbidden(r, verb, "projects", name)
}

// forbidden returns the 403 that OpenShift gives for a verb on a project resource.
func forbidden(r *http.Request, verb, resource, project string) error {
	scope := "at the cluster scope"
	if project != "" {
		scope = fmt.Sprintf("in the namespace %q", project)
	}
	cause := fmt.Errorf("User %q cannot %s resource %q in API group %q %s", userName(r), verb, resource, projectv1.GroupName, scope)
	return apierrors.NewForbidden(projectv1.Resource(resource), project, cause)
}

func namespaceOf(project *projectv1.Project) *unstructured.Unstructured {
	namespace := &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: project.ObjectMeta}
	namespace.ManagedFields = nil
	return toUnstructured(namespace)
}

func (s *Server) getProject(r *http.Request) (*projectv1.Project, error) {
	if err := s.authorizeProject(r, "get", r.PathValue("name")); err != nil {
		return nil, err
	}
	return toTyped[projectv1.Project](s.namespaces().Get(r.Context(), r.PathValue("name"), metav1.GetOptions{}))
}

// listProjects returns the projects that the user requested, or all of them for an administrator.
// As OpenShift does, it ignores a field selector.
func (s *Server) listProjects(r *http.Request) (projects []*projectv1.Project, err error) {
	options := metav1.ListOptions{LabelSelector: r.URL.Query().Get("labelSelector")}
	all, err := toTyped[projectv1.ProjectList](s.namespaces().List(r.Context(), options))
	if err != nil {
		return nil, err
	}
	seesAll := s.authorizeProject(r, "list", "") == nil
	for _, project := range all.Items {
		if seesAll || project.Annotations[requesterAnnotation] == userName(r) && s.authorizeProject(r, "get", project.Name) == nil {
			projects = append(projects, &project)
		}
	}
	return projects, nil
}

func (s *Server) createProject(r *http.Request, project *projectv1.Project) (*projectv1.Project, error) {
	if err := s.authorizeProject(r, "create", ""); err != nil {
		return nil, err
	}
	return toTyped[projectv1.Project](s.namespaces().Create(r.Context(), namespaceOf(project), metav1.CreateOptions{DryRun: dryRunOf(r)}))
}

// updateProject lets only the display name and the description change.
func (s *Server) updateProject(r *http.Request, project, old *projectv1.Project) (*projectv1.Project, error) {
	project.ManagedFields = nil
	metadata := field.NewPath("metadata")
	errs := validation.ValidateObjectMetaUpdate(&project.ObjectMeta, &old.ObjectMeta, metadata)
	requireUnchanged := func(name string, now, before map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(sets.KeySet(now).Union(sets.KeySet(before)))) {
			if now[key] != before[key] && key != displayNameAnnotation && key != descriptionAnnotation {
				path := metadata.Child(name).Key(key)
				errs = append(errs, field.Invalid(path, now[key], "field is immutable, try updating the namespace"))
			}
		}
	}
	requireUnchanged("annotations", project.Annotations, old.Annotations)
	requireUnchanged("labels", project.Labels, old.Labels)
	if err := invalid(projectv1.GroupVersion.WithKind("Project").GroupKind(), project.Name, errs...); err != nil {
		return nil, err
	}
	return toTyped[projectv1.Project](s.namespaces().Update(r.Context(), namespaceOf(project), metav1.UpdateOptions{DryRun: dryRunOf(r)}))
}

func (s *Server) deleteProject(r *http.Request, options metav1.DeleteOptions) error {
	if err := s.authorizeProject(r, "delete", r.PathValue("name")); err != nil {
		return err
	}
	return s.namespaces().Delete(r.Context(), r.PathValue("name"), options)
}
