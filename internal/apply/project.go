package apply

import (
	"context"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/cluster"
	"kubeplay/internal/notice"
)

const (
	projectGroup          = "project.openshift.io"
	displayNameAnnotation = "openshift.io/display-name"
	descriptionAnnotation = "openshift.io/description"
)

// requestsProject reports whether the object is a project that may have to be requested.
func (a *Applier) requestsProject(it *item) bool {
	return (a.OpenShift || it.resource.Kind == "ProjectRequest") && a.creates() && it.resource.Group == projectGroup && it.Wanted.GetName() != ""
}

// ensureProject creates a Project or a ProjectRequest as any user may, and leaves one that exists to converge.
func (a *Applier) ensureProject(ctx context.Context, it *item) error {
	projects := a.Client.Objects(projectResource(it, "projects"), "")
	live, err := projects.Get(ctx, it.Wanted.GetName(), metav1.GetOptions{})
	// A user is told "forbidden" of every project but their own, even one that does not exist.
	missing := apierrors.IsNotFound(err) || apierrors.IsForbidden(err)
	request, whole := projectRequest(it.Wanted)
	switch {
	case err == nil && it.resource.Kind == "ProjectRequest":
		it.Before = live
		a.record(it, live)
		return nil
	case err == nil, apierrors.IsNotFound(err) && !whole:
		// Labels and most annotations can be set only by creating the Project itself, as an administrator may.
		return a.converge(ctx, it)
	case !missing:
		return a.failure(it, "retrieve requested", err)
	case a.DryRun:
		a.assumeCreated(it)
		return nil
	}
	if !whole {
		notice.Warn(ctx, "%s is requested without its labels and other annotations, which only an administrator can set.", it.Title())
	}
	created, written, err := Edit[*unstructured.Unstructured]{
		Client: a.Client,
		Send: func(ctx context.Context, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			return a.Client.Objects(projectResource(it, "projectrequests"), "").Create(ctx, request, metav1.CreateOptions{FieldManager: FieldManager})
		},
		Raced: func(err error) bool { return apierrors.IsAlreadyExists(err) && a.State == Created },
		Read: func(ctx context.Context) (*unstructured.Unstructured, error) {
			live, err := projects.Get(ctx, it.Wanted.GetName(), metav1.GetOptions{})
			if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
				return nil, nil
			}
			return live, err
		},
		Done: func(_ context.Context, live *unstructured.Unstructured, _ bool) (bool, error) {
			return live != nil, nil
		},
	}.Run(ctx, nil)
	if apierrors.IsAlreadyExists(err) && !a.OpenShift && !a.Strict {
		a.assumeExisting(ctx, it)
		return nil
	}
	if !written {
		it.Before = created
	}
	if err != nil {
		return a.failure(it, "create", err)
	}
	a.record(it, created)
	return nil
}

func projectResource(it *item, plural string) cluster.Resource {
	return cluster.Resource{GroupVersionResource: it.resource.GroupVersion().WithResource(plural)}
}

// projectRequest also reports whether the request can say all that the definition does.
func projectRequest(wanted *unstructured.Unstructured) (request *unstructured.Unstructured, whole bool) {
	if wanted.GetKind() == "ProjectRequest" {
		return wanted, true
	}
	annotations := wanted.GetAnnotations()
	request = &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": wanted.GetAPIVersion(), "kind": "ProjectRequest", "metadata": map[string]any{"name": wanted.GetName()},
		"displayName": annotations[displayNameAnnotation], "description": annotations[descriptionAnnotation],
	}}
	maps.DeleteFunc(annotations, func(key, _ string) bool { return key == displayNameAnnotation || key == descriptionAnnotation })
	return request, len(annotations)+len(wanted.GetLabels()) == 0
}
