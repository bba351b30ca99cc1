// Package openshift extends apply with project requests and image triggers. Its subpackages implement the OpenShift modules.
package openshift

import (
	"context"
	"errors"
	"maps"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/apply/quirks"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/ready"
)

const projectGroup = "project.openshift.io"

// reservedName matches the projects that nobody may request, and that an administrator creates directly.
var reservedName = regexp.MustCompile(`^(openshift|kubernetes|kube)(-|$)`)

// Extend makes the applier handle a ProjectRequest, and returns it. With asOKD it also writes as community.okd does: it creates
// a Project through a ProjectRequest, and keeps the images that triggers have set.
func Extend(applier *apply.Applier, asOKD bool) *apply.Applier {
	applier.Provision = (projects{applier, asOKD}).provision
	if asOKD {
		applier.KeepLive = keepTriggeredImages
	}
	return applier
}

// projects creates projects through ProjectRequests, which needs no administrator's permissions.
type projects struct {
	*apply.Applier
	// requestProjects also turns a Project into a request. Otherwise only a ProjectRequest is handled.
	requestProjects bool
}

// provision implements apply.Applier.Provision. It returns the project before and after, where before is nil for a new one.
// It returns two nils for an object that the Applier should write itself: another kind, a Project that exists,
// or a Project that a request cannot express.
func (p projects) provision(
	ctx context.Context, resource cluster.Resource, desired *unstructured.Unstructured,
) (before, after *unstructured.Unstructured, err error) {
	isRequest := resource.Kind == "ProjectRequest"
	if resource.Group != projectGroup || desired.GetName() == "" || (!p.requestProjects && !isRequest) {
		return nil, nil, nil
	}
	projectResource := cluster.Resource{GroupVersionResource: resource.GroupVersion().WithResource("projects"), Kind: "Project"}
	getProject := func(ctx context.Context) (*unstructured.Unstructured, error) {
		return p.Client.Objects(projectResource, "").Get(ctx, desired.GetName(), metav1.GetOptions{})
	}
	live, err := getProject(ctx)
	if err == nil && live.GetDeletionTimestamp() != nil && (isRequest || !apply.SetsFinalizers(desired)) {
		target := ready.Target{Resource: projectResource, Name: live.GetName(), Known: live}
		waitErr := p.AwaitTermination(ctx, target, func() (*unstructured.Unstructured, error) {
			live, err = getProject(ctx) // The switch below handles err.
			return live, nil
		})
		if waitErr != nil {
			return nil, nil, waitErr
		}
		if p.DryRun {
			return nil, desired, nil
		}
	}
	request, complete := projectRequest(desired)
	reserved := reservedName.MatchString(desired.GetName())
	switch {
	case err == nil && isRequest:
		return live, live, nil
	case err == nil, apierrors.IsNotFound(err) && resource.Kind == "Project" && (!complete || reserved):
		// Labels, most annotations and a reserved name require creating the Project directly, which an administrator may do.
		return nil, nil, nil
	case !isMissing(err):
		return nil, nil, apply.Failure("retrieve requested", apply.Title(desired), err, "")
	case !complete:
		cause := errors.New("only an administrator can give a Project labels, or annotations other than its display name and description")
		return nil, nil, apply.Failure("create", apply.Title(desired), cause, "Leave them out of the definition.")
	case reserved && (p.DryRun || resource.Kind == "Project"):
		cause := errors.New("cannot request a project whose name starts with openshift, kubernetes or kube")
		const hint = "Choose another name, or have an administrator create it with kind: Project."
		return nil, nil, apply.Failure("create", apply.Title(desired), cause, hint)
	case p.DryRun:
		return nil, desired, nil
	}
	requestResource := cluster.Resource{GroupVersionResource: resource.GroupVersion().WithResource("projectrequests")}
	created, written, err := edit.Edit[*unstructured.Unstructured]{
		Client: p.Client,
		Send: func(ctx context.Context, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			return p.Client.Objects(requestResource, "").Create(ctx, request, metav1.CreateOptions{FieldManager: apply.FieldManager})
		},
		IsRace: func(err error) bool { return apierrors.IsAlreadyExists(err) && p.State == apply.Created },
		Read: func(ctx context.Context) (*unstructured.Unstructured, error) {
			live, err := getProject(ctx)
			if isMissing(err) {
				return nil, nil
			}
			return live, err
		},
		Done: func(_ context.Context, live *unstructured.Unstructured, _ bool) (bool, error) {
			return live != nil, nil
		},
	}.Run(ctx, nil)
	switch {
	case apierrors.IsAlreadyExists(err) && !p.requestProjects:
		apply.WarnOfUnreadable(ctx, desired)
		return desired, desired, nil
	case err != nil:
		return nil, nil, apply.Failure("create", apply.Title(desired), err, "")
	case !written:
		return created, created, nil
	}
	return nil, created, nil
}

// isMissing reports whether a get of a project may mean that it does not exist. An ordinary user gets a 403 for every project
// but their own, whether or not it exists.
func isMissing(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) }

// projectRequest converts a definition to a ProjectRequest. complete is false if that drops labels or annotations.
func projectRequest(desired *unstructured.Unstructured) (request *unstructured.Unstructured, complete bool) {
	if desired.GetKind() == "ProjectRequest" {
		return desired, true
	}
	annotations := desired.GetAnnotations()
	request = &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": desired.GetAPIVersion(), "kind": "ProjectRequest", "metadata": map[string]any{"name": desired.GetName()},
		"displayName": annotations[quirks.DisplayNameAnnotation], "description": annotations[quirks.DescriptionAnnotation],
	}}
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return key == quirks.DisplayNameAnnotation || key == quirks.DescriptionAnnotation
	})
	return request, len(annotations)+len(desired.GetLabels()) == 0
}
