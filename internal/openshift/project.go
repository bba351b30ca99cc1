// Package openshift holds what OpenShift's own kinds need of a write. Each of its other jobs has a package below this one.
package openshift

import (
	"context"
	"errors"
	"maps"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"kubeplay/internal/apply"
	"kubeplay/internal/apply/quirks"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/ready"
)

const projectGroup = "project.openshift.io"

// reservedName matches the projects that nobody may request, and that an administrator creates directly.
var reservedName = regexp.MustCompile(`^(openshift|kubernetes|kube)(-|$)`)

// Extend returns the applier, taught to handle a ProjectRequest. With asOKD it also writes as community.okd does:
// it requests a Project, and leaves images to the triggers that own them.
func Extend(applier *apply.Applier, asOKD bool) *apply.Applier {
	applier.Provision = (projects{applier, asOKD}).provision
	if asOKD {
		applier.KeepLive = keepTriggeredImages
	}
	return applier
}

// projects creates projects by request, as any user may.
type projects struct {
	*apply.Applier
	// anyKind also requests a Project. Otherwise only a ProjectRequest is handled.
	anyKind bool
}

// provision leaves a Project that exists to the Applier.
func (p projects) provision(ctx context.Context, resource cluster.Resource, wanted *unstructured.Unstructured) (before, after *unstructured.Unstructured, err error) {
	if resource.Group != projectGroup || wanted.GetName() == "" || !p.anyKind && resource.Kind != "ProjectRequest" {
		return nil, nil, nil
	}
	projectResource := cluster.Resource{GroupVersionResource: resource.GroupVersion().WithResource("projects"), Kind: "Project"}
	objects := func(plural string) dynamic.ResourceInterface {
		return p.Client.Objects(cluster.Resource{GroupVersionResource: resource.GroupVersion().WithResource(plural)}, "")
	}
	live, err := objects("projects").Get(ctx, wanted.GetName(), metav1.GetOptions{})
	if err == nil && live.GetDeletionTimestamp() != nil && (resource.Kind == "ProjectRequest" || !apply.SetsFinalizers(wanted)) {
		target := ready.Target{Resource: projectResource, Name: live.GetName(), Known: live}
		stays := p.AwaitTermination(ctx, target, func() (*unstructured.Unstructured, error) {
			live, err = objects("projects").Get(ctx, wanted.GetName(), metav1.GetOptions{})
			return live, nil
		})
		if stays != nil {
			return nil, nil, stays
		} else if p.DryRun {
			return nil, wanted, nil
		}
	}
	request, whole := projectRequest(wanted)
	reserved := reservedName.MatchString(wanted.GetName())
	switch {
	case err == nil && resource.Kind == "ProjectRequest":
		return live, live, nil
	case err == nil, apierrors.IsNotFound(err) && resource.Kind == "Project" && (!whole || reserved):
		// Labels, most annotations and a reserved name take creating the Project itself, as an administrator may.
		return nil, nil, nil
	case !isMissing(err):
		return nil, nil, apply.Failure("retrieve requested", apply.Title(wanted), err, "")
	case !whole:
		cause := errors.New("only an administrator can give a Project labels, or annotations other than its display name and description")
		return nil, nil, apply.Failure("create", apply.Title(wanted), cause, "Leave them out of the definition.")
	case reserved && (p.DryRun || resource.Kind == "Project"):
		cause := errors.New("cannot request a project whose name starts with openshift, kubernetes or kube")
		return nil, nil, apply.Failure("create", apply.Title(wanted), cause, "Choose another name, or have an administrator create it with kind: Project.")
	case p.DryRun:
		return nil, wanted, nil
	}
	created, written, err := edit.Edit[*unstructured.Unstructured]{
		Client: p.Client,
		Send: func(ctx context.Context, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			return objects("projectrequests").Create(ctx, request, metav1.CreateOptions{FieldManager: apply.FieldManager})
		},
		IsRace: func(err error) bool { return apierrors.IsAlreadyExists(err) && p.State == apply.Created },
		Read: func(ctx context.Context) (*unstructured.Unstructured, error) {
			live, err := objects("projects").Get(ctx, wanted.GetName(), metav1.GetOptions{})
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
	case apierrors.IsAlreadyExists(err) && !p.anyKind:
		apply.WarnOfUnreadable(ctx, wanted)
		return wanted, wanted, nil
	case err != nil:
		return nil, nil, apply.Failure("create", apply.Title(wanted), err, "")
	case !written:
		return created, created, nil
	}
	return nil, created, nil
}

// isMissing allows for a user being told "forbidden" of every project but their own, even one that does not exist.
func isMissing(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) }

// projectRequest also reports whether the request can say all that the definition does.
func projectRequest(wanted *unstructured.Unstructured) (request *unstructured.Unstructured, whole bool) {
	if wanted.GetKind() == "ProjectRequest" {
		return wanted, true
	}
	annotations := wanted.GetAnnotations()
	request = &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": wanted.GetAPIVersion(), "kind": "ProjectRequest", "metadata": map[string]any{"name": wanted.GetName()},
		"displayName": annotations[quirks.DisplayNameAnnotation], "description": annotations[quirks.DescriptionAnnotation],
	}}
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return key == quirks.DisplayNameAnnotation || key == quirks.DescriptionAnnotation
	})
	return request, len(annotations)+len(wanted.GetLabels()) == 0
}
