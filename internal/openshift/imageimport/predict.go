package imageimport

import (
	"slices"

	imagev1 "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"kubeplay/internal/predict"
)

// predictStream shows the stream, as a dry run's import would leave it, to the later tasks of a --check run.
// before has no name if the stream does not exist.
func (im *Importer) predictStream(name string, before *imagev1.ImageStream, response *unstructured.Unstructured) error {
	overlay := predict.Of(im.Client)
	if overlay == nil {
		return nil
	}
	var result imagev1.ImageStreamImport
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(response.Object, &result); err != nil {
		return err
	}
	stream := before.DeepCopy()
	stream.SetGroupVersionKind(imagev1.GroupVersion.WithKind("ImageStream"))
	stream.Namespace = im.Namespace
	stream.Name = name
	for i, found := range result.Status.Images[:min(len(result.Status.Images), len(result.Spec.Images))] {
		setTag(stream, result.Spec.Images[i], found)
	}
	if repository := result.Spec.Repository; repository != nil && result.Status.Repository != nil {
		for _, found := range result.Status.Repository.Images {
			requested := imagev1.ImageImportSpec{
				From:            corev1.ObjectReference{Kind: repository.From.Kind, Name: repository.From.Name + ":" + found.Tag},
				ImportPolicy:    repository.ImportPolicy,
				ReferencePolicy: repository.ReferencePolicy,
			}
			setTag(stream, requested, found)
		}
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(stream)
	if err != nil {
		return err
	}
	record := overlay.Updated
	if before.Name == "" {
		record = overlay.Created
	}
	record(imagev1.Resource("imagestreams"), &unstructured.Unstructured{Object: fields})
	return nil
}

// setTag points a tag of the stream at an image that an import has found. It does nothing if none was found.
func setTag(stream *imagev1.ImageStream, requested imagev1.ImageImportSpec, found imagev1.ImageImportStatus) {
	if found.Image == nil {
		return
	}
	name := found.Tag
	if requested.To != nil {
		name = requested.To.Name
	}
	inSpec := slices.IndexFunc(stream.Spec.Tags, func(tag imagev1.TagReference) bool { return tag.Name == name })
	if inSpec < 0 {
		inSpec = len(stream.Spec.Tags)
		stream.Spec.Tags = append(stream.Spec.Tags, imagev1.TagReference{Name: name, From: &requested.From})
	}
	inStatus := slices.IndexFunc(stream.Status.Tags, func(history imagev1.NamedTagEventList) bool { return history.Tag == name })
	if inStatus < 0 {
		inStatus = len(stream.Status.Tags)
		stream.Status.Tags = append(stream.Status.Tags, imagev1.NamedTagEventList{Tag: name})
	}
	stream.Spec.Tags[inSpec].ImportPolicy = requested.ImportPolicy
	history := &stream.Status.Tags[inStatus]
	// An import that finds the same image leaves the tag's history and reference policy as they are.
	if len(history.Items) == 0 || history.Items[0].DockerImageReference != found.Image.DockerImageReference {
		stream.Spec.Tags[inSpec].ReferencePolicy = requested.ReferencePolicy
		event := imagev1.TagEvent{DockerImageReference: found.Image.DockerImageReference, Image: found.Image.Name}
		history.Items = slices.Insert(history.Items, 0, event)
	}
}
