// Package imageimport has an OpenShift cluster import images into ImageStreams, and says what that changed.
package imageimport

import (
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
)

// Importer holds one task's settings.
type Importer struct {
	Client            *cluster.Client
	Namespace, Source string
	// ValidateCerts is nil to leave it to the stream and the tag.
	ValidateCerts                 *bool
	All, Local, Scheduled, DryRun bool
}

// Outcome is what became of one target.
type Outcome struct {
	// Response is the server's ImageStreamImport.
	Response map[string]any
	// Before and After describe the stream's tags; Before is nil if there was no stream.
	Before, After map[string]any
	// Imported counts the images that were found, and Failures says why each other one was not.
	Imported int
	Failures []string
}

// Import starts over if the stream is written meanwhile, so that the outcome shows its own work alone.
func (im *Importer) Import(ctx context.Context, target Target) (outcome Outcome, err error) {
	stream, err := im.stream(ctx, target.Stream)
	if err != nil {
		return outcome, err
	}
	var spec imagev1.ImageStreamImportSpec
	_, _, err = edit.Edit[*imagev1.ImageStream]{
		Client: im.Client,
		Read:   func(ctx context.Context) (*imagev1.ImageStream, error) { return im.stream(ctx, target.Stream) },
		// Only an import's answer tells how it went, so one that is lost is made again, on the stream that it left.
		Done: func(_ context.Context, stream *imagev1.ImageStream, lost bool) (_ bool, err error) {
			if !lost && stream.Name != "" {
				outcome.Before = tagsOf(stream)
			}
			spec, err = im.spec(target, stream)
			// Without Import the server only looks the images up.
			spec.Import = !im.DryRun
			return false, err
		},
		Send: func(ctx context.Context, stream *imagev1.ImageStream) (*imagev1.ImageStream, error) {
			answer, err := im.send(ctx, metav1.ObjectMeta{Name: target.Stream, Namespace: im.Namespace, ResourceVersion: stream.ResourceVersion}, spec)
			if err != nil {
				return nil, apply.Failure("create", "ImageStreamImport "+im.Namespace+"/"+target.Stream, err, "")
			}
			// Check mode shows the request that a real run would send.
			if err := unstructured.SetNestedField(answer.Object, true, "spec", "import"); err != nil {
				return nil, fmt.Errorf("the server's ImageStreamImport cannot be read: %w", err)
			}
			return nil, outcome.read(answer, stream)
		},
	}.Run(ctx, stream)
	return outcome, err
}

// stream returns an empty one if there is none.
func (im *Importer) stream(ctx context.Context, name string) (*imagev1.ImageStream, error) {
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

func (im *Importer) send(ctx context.Context, metadata metav1.ObjectMeta, spec imagev1.ImageStreamImportSpec) (*unstructured.Unstructured, error) {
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
	return im.Client.Objects(resource, im.Namespace).Create(ctx, &unstructured.Unstructured{Object: request}, metav1.CreateOptions{FieldManager: apply.FieldManager})
}

func (o *Outcome) read(answer *unstructured.Unstructured, before *imagev1.ImageStream) error {
	var done imagev1.ImageStreamImport
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(answer.Object, &done); err != nil {
		return fmt.Errorf("the server's ImageStreamImport cannot be read: %w", err)
	}
	o.Response = answer.Object
	o.After = tagsOf(before)
	for i, found := range done.Status.Images[:min(len(done.Status.Images), len(done.Spec.Images))] {
		o.add(done.Spec.Images[i], found)
	}
	if asked, status := done.Spec.Repository, done.Status.Repository; asked != nil && status != nil {
		if status.Status.Status == metav1.StatusFailure {
			o.Failures = append(o.Failures, asked.From.Name+": "+status.Status.Message)
		}
		for _, tag := range status.AdditionalTags {
			o.Failures = append(o.Failures, "tag "+tag+": past the cluster's limit on tags in one import")
		}
		for _, found := range status.Images {
			o.add(imagev1.ImageImportSpec{ImportPolicy: asked.ImportPolicy, ReferencePolicy: asked.ReferencePolicy}, found)
		}
	}
	if done.Status.Import != nil {
		o.After = tagsOf(done.Status.Import)
	}
	return nil
}

// add counts one image, and foresees what the server makes of it, for when it stores nothing.
func (o *Outcome) add(asked imagev1.ImageImportSpec, found imagev1.ImageImportStatus) {
	name := found.Tag
	if asked.To != nil {
		name = asked.To.Name
	}
	if found.Image == nil {
		o.Failures = append(o.Failures, "tag "+name+": "+found.Status.Message)
		return
	}
	o.Imported++
	tag := describe(asked.ImportPolicy, asked.ReferencePolicy)
	tag["image"] = found.Image.DockerImageReference
	if old, _ := o.After[name].(map[string]any); old["image"] == tag["image"] && old["referencePolicy"] != nil {
		tag["referencePolicy"] = old["referencePolicy"]
	}
	o.After[name] = tag
}

// tagsOf holds what an import can change, without times and generations.
func tagsOf(stream *imagev1.ImageStream) map[string]any {
	tags := map[string]any{}
	for _, tag := range stream.Spec.Tags {
		tags[tag.Name] = describe(tag.ImportPolicy, tag.ReferencePolicy)
	}
	for _, history := range stream.Status.Tags {
		if len(history.Items) == 0 {
			continue
		}
		tag, inSpec := tags[history.Tag].(map[string]any)
		if !inSpec {
			tag = map[string]any{}
		}
		tag["image"], tags[history.Tag] = history.Items[0].DockerImageReference, tag
	}
	return tags
}

func describe(policy imagev1.TagImportPolicy, reference imagev1.TagReferencePolicy) map[string]any {
	return map[string]any{"insecure": policy.Insecure, "scheduled": policy.Scheduled, "referencePolicy": string(reference.Type)}
}
