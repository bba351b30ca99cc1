// Package imageimport asks an OpenShift cluster to import images into ImageStreams, and reports what changed.
package imageimport

import (
	"cmp"
	"context"
	"fmt"

	imagev1 "github.com/openshift/api/image/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/predict"
)

// APIVersion is the API version of ImageStream.
const APIVersion = "image.openshift.io/v1"

// Importer imports images with one task's settings.
type Importer struct {
	Client    *cluster.Client
	Namespace string
	// Source is the external image or repository. If it is empty, the stream's own source is used.
	Source string
	// ValidateCerts, if not nil, overrides the insecure settings of the stream and its tags.
	ValidateCerts *bool
	// All imports every tag, unless the target names one.
	All bool
	// Local sets the tags' reference policy to Local instead of Source.
	Local bool
	// Scheduled asks the cluster to import the tags again periodically.
	Scheduled bool
	DryRun    bool
}

// Outcome is the result of importing one target.
type Outcome struct {
	// Response is the server's ImageStreamImport.
	Response map[string]any
	// Before and After describe the stream's tags; Before is nil if there was no stream.
	Before, After map[string]any
	// Imported counts the images that were found. Failures has a message for each one that was not.
	Imported int
	Failures []string
}

// Import imports the target's images through an ImageStreamImport, which creates the stream if it is missing. If someone else
// writes the stream meanwhile, Import starts over, so that the outcome shows only its own changes.
func (im *Importer) Import(ctx context.Context, target Target) (outcome Outcome, err error) {
	stream, err := im.getStream(ctx, target.Stream)
	if err != nil {
		return outcome, err
	}
	var spec imagev1.ImageStreamImportSpec
	_, _, err = edit.Edit[*imagev1.ImageStream]{
		Client: im.Client,
		Read:   func(ctx context.Context) (*imagev1.ImageStream, error) { return im.getStream(ctx, target.Stream) },
		// Done never reports true, since only the response tells how an import went. After a lost response the import is
		// repeated, but Before keeps the tags from before the first attempt.
		Done: func(_ context.Context, stream *imagev1.ImageStream, lost bool) (_ bool, err error) {
			if !lost && stream.Name != "" {
				outcome.Before = tagsOf(stream)
			}
			spec, err = im.importSpec(target, stream)
			// Without Import the server only looks the images up.
			spec.Import = !im.DryRun
			return false, err
		},
		Send: func(ctx context.Context, stream *imagev1.ImageStream) (*imagev1.ImageStream, error) {
			metadata := metav1.ObjectMeta{Name: target.Stream, Namespace: im.Namespace, ResourceVersion: stream.ResourceVersion}
			if predict.Of(im.Client) != nil {
				// A look-up writes nothing, and the server does not know the version of a predicted stream.
				metadata.ResourceVersion = ""
			}
			response, err := im.createImport(ctx, metadata, spec)
			if err != nil {
				failure := apply.Failure("create", "ImageStreamImport "+im.Namespace+"/"+target.Stream, err, "")
				return nil, cmp.Or(predict.Of(im.Client).CheckNamespaceKnown(im.Namespace, err), failure)
			}
			// Check mode shows the request that a real run would send.
			if err := unstructured.SetNestedField(response.Object, true, "spec", "import"); err != nil {
				return nil, fmt.Errorf("the server's ImageStreamImport cannot be read: %w", err)
			}
			if err := outcome.recordResponse(response, stream); err != nil || outcome.Imported == 0 {
				return nil, err
			}
			return nil, im.predictStream(target.Stream, stream, response)
		},
	}.Run(ctx, stream)
	return outcome, err
}

// getStream reads an ImageStream. It returns an empty one, with no name, if it does not exist.
func (im *Importer) getStream(ctx context.Context, name string) (*imagev1.ImageStream, error) {
	resource, err := im.Client.Resolve(ctx, imagev1.GroupVersion.String(), "imagestreams")
	if err != nil {
		return nil, err
	}
	stream := &imagev1.ImageStream{}
	live, err := im.Client.Objects(resource, im.Namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return stream, nil
	}
	if err != nil {
		return nil, apply.Failure("retrieve requested", "ImageStream "+im.Namespace+"/"+name, err, "")
	}
	return stream, runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, stream)
}

// createImport sends an ImageStreamImport, and returns the server's response.
func (im *Importer) createImport(
	ctx context.Context, metadata metav1.ObjectMeta, spec imagev1.ImageStreamImportSpec,
) (*unstructured.Unstructured, error) {
	resource, err := im.Client.Resolve(ctx, imagev1.GroupVersion.String(), "imagestreamimports")
	if err != nil {
		return nil, err
	}
	request, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&imagev1.ImageStreamImport{
		TypeMeta: metav1.TypeMeta{APIVersion: resource.APIVersion(), Kind: resource.Kind}, ObjectMeta: metadata, Spec: spec,
	})
	if err != nil {
		return nil, err
	}
	options := metav1.CreateOptions{FieldManager: apply.FieldManager}
	return im.Client.Objects(resource, im.Namespace).Create(ctx, &unstructured.Unstructured{Object: request}, options)
}

// recordResponse fills in the outcome from the server's ImageStreamImport. before is the stream that the import started from.
// An image that could not be imported is added to Failures, and is not an error.
func (o *Outcome) recordResponse(response *unstructured.Unstructured, before *imagev1.ImageStream) error {
	var result imagev1.ImageStreamImport
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(response.Object, &result); err != nil {
		return fmt.Errorf("the server's ImageStreamImport cannot be read: %w", err)
	}
	o.Response = response.Object
	o.After = tagsOf(before)
	for i, found := range result.Status.Images[:min(len(result.Status.Images), len(result.Spec.Images))] {
		o.recordImage(result.Spec.Images[i], found)
	}
	requested := result.Spec.Repository
	status := result.Status.Repository
	if requested != nil && status != nil {
		if status.Status.Status == metav1.StatusFailure {
			o.Failures = append(o.Failures, requested.From.Name+": "+status.Status.Message)
		}
		for _, tag := range status.AdditionalTags {
			o.Failures = append(o.Failures, "tag "+tag+": past the cluster's limit on tags in one import")
		}
		for _, found := range status.Images {
			o.recordImage(imagev1.ImageImportSpec{ImportPolicy: requested.ImportPolicy, ReferencePolicy: requested.ReferencePolicy}, found)
		}
	}
	if result.Status.Import != nil {
		o.After = tagsOf(result.Status.Import)
	}
	return nil
}

// recordImage counts one image as imported or failed. It also predicts the tag in After, since a dry run returns no stream.
func (o *Outcome) recordImage(requested imagev1.ImageImportSpec, found imagev1.ImageImportStatus) {
	name := found.Tag
	if requested.To != nil {
		name = requested.To.Name
	}
	if found.Image == nil {
		o.Failures = append(o.Failures, "tag "+name+": "+found.Status.Message)
		return
	}
	o.Imported++
	tag := tagPolicies(requested.ImportPolicy, requested.ReferencePolicy)
	tag["image"] = found.Image.DockerImageReference
	// An import that finds the same image leaves the tag's reference policy as it is.
	if old, _ := o.After[name].(map[string]any); old["image"] == tag["image"] && old["referencePolicy"] != nil {
		tag["referencePolicy"] = old["referencePolicy"]
	}
	o.After[name] = tag
}

// tagsOf returns, by tag name, the fields that an import can change. It omits timestamps and generations.
func tagsOf(stream *imagev1.ImageStream) map[string]any {
	tags := map[string]any{}
	for _, tag := range stream.Spec.Tags {
		tags[tag.Name] = tagPolicies(tag.ImportPolicy, tag.ReferencePolicy)
	}
	for _, history := range stream.Status.Tags {
		if len(history.Items) == 0 {
			continue
		}
		tag, inSpec := tags[history.Tag].(map[string]any)
		if !inSpec {
			tag = map[string]any{}
		}
		tag["image"] = history.Items[0].DockerImageReference
		tags[history.Tag] = tag
	}
	return tags
}

// tagPolicies returns a tag's policies in the form that Outcome.Before and Outcome.After use.
func tagPolicies(policy imagev1.TagImportPolicy, reference imagev1.TagReferencePolicy) map[string]any {
	return map[string]any{"insecure": policy.Insecure, "scheduled": policy.Scheduled, "referencePolicy": string(reference.Type)}
}
