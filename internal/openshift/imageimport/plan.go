package imageimport

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	imagev1 "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/base/notice"
)

const (
	defaultTag    = "latest"
	externalImage = "DockerImage"
)

// Target is a stream, and perhaps one of its tags.
type Target struct {
	Stream, Tag string
	// given is the source of a new stream that has no other.
	given string
}

// ParseTarget reads STREAM[:TAG]. An image's full name stands for the stream named as its last part.
func ParseTarget(name string) (Target, error) {
	if strings.Contains(name, "@") {
		return Target{}, notice.WithHint(fmt.Errorf("Cannot import by ID, error with definition: %s", name), "To import by digest, put it in source.")
	}
	stream, tag, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if stream == "" || strings.Contains(tag, ":") {
		return Target{}, fmt.Errorf("the name %q is not STREAM or STREAM:TAG", name)
	}
	return Target{Stream: stream, Tag: tag, given: name}, nil
}

// spec chooses what to import. The stream is empty if it does not exist.
func (im *Importer) spec(target Target, stream *imagev1.ImageStream) (spec imagev1.ImageStreamImportSpec, err error) {
	source := im.Source
	if stream.Name == "" {
		source = cmp.Or(source, target.given)
	}
	var tags []imagev1.TagReference
	switch repository := cmp.Or(source, stream.Spec.DockerImageRepository); {
	case !im.All || target.Tag != "":
		tag, err := tagToImport(stream, cmp.Or(target.Tag, defaultTag), source)
		if err != nil {
			return spec, err
		}
		tags = append(tags, tag)
	case repository != "":
		all := im.image(stream, externalTag("", repository))
		spec.Repository = &imagev1.RepositoryImportSpec{From: all.From, ImportPolicy: all.ImportPolicy, ReferencePolicy: all.ReferencePolicy}
	default:
		tags = slices.DeleteFunc(slices.Clone(stream.Spec.Tags), func(tag imagev1.TagReference) bool { return tag.From == nil || tag.From.Kind != externalImage })
		if len(tags) == 0 {
			return spec, notice.WithHint(fmt.Errorf("image stream %s/%s does not have tags pointing to external container images", stream.Namespace, stream.Name), "Set source.")
		}
	}
	for _, tag := range tags {
		spec.Images = append(spec.Images, im.image(stream, tag))
	}
	return spec, nil
}

func (im *Importer) image(stream *imagev1.ImageStream, tag imagev1.TagReference) imagev1.ImageImportSpec {
	policy := tag.ImportPolicy
	policy.Scheduled = policy.Scheduled || im.Scheduled
	policy.Insecure = policy.Insecure || stream.Annotations[imagev1.InsecureRepositoryAnnotation] == "true"
	if im.ValidateCerts != nil {
		policy.Insecure = !*im.ValidateCerts
	}
	reference := imagev1.TagReferencePolicy{Type: imagev1.SourceTagReferencePolicy}
	if im.Local {
		reference.Type = imagev1.LocalTagReferencePolicy
	}
	return imagev1.ImageImportSpec{From: *tag.From, To: &corev1.LocalObjectReference{Name: tag.Name}, ImportPolicy: policy, ReferencePolicy: reference}
}

func externalTag(name, source string) imagev1.TagReference {
	return imagev1.TagReference{Name: name, From: &corev1.ObjectReference{Kind: externalImage, Name: source}}
}

// tagToImport follows aliases within the stream to the tag that names an external image.
func tagToImport(stream *imagev1.ImageStream, name, source string) (imagev1.TagReference, error) {
	for aliases := range len(stream.Spec.Tags) + 1 {
		at := slices.IndexFunc(stream.Spec.Tags, func(tag imagev1.TagReference) bool { return tag.Name == name })
		if at < 0 {
			if name == defaultTag {
				source = cmp.Or(source, stream.Spec.DockerImageRepository)
			}
			if source == "" || aliases > 0 {
				return imagev1.TagReference{}, notice.WithHint(fmt.Errorf("the tag %s does not exist on the image stream - choose an existing tag to import", name), "Or set source.")
			}
			return externalTag(name, source), nil
		}
		tag := stream.Spec.Tags[at]
		next, isAlias := aliasOf(stream, tag)
		switch {
		case isAlias:
			name = next
		case tag.From == nil || tag.From.Kind != externalImage:
			return tag, fmt.Errorf("tag %s points to no external image, so it cannot be imported", name)
		case source != "" && source != tag.From.Name:
			return tag, fmt.Errorf("the tag %s points to %s: you cannot change the source using this module. Edit the ImageStream with the k8s module", name, tag.From.Name)
		default:
			return tag, nil
		}
	}
	return imagev1.TagReference{}, fmt.Errorf("tag %s on the image stream is an alias that leads back to itself", name)
}

func aliasOf(stream *imagev1.ImageStream, tag imagev1.TagReference) (name string, isAlias bool) {
	if tag.From == nil || tag.From.Kind != "ImageStreamTag" || cmp.Or(tag.From.Namespace, stream.Namespace) != stream.Namespace {
		return "", false
	}
	name = strings.TrimPrefix(tag.From.Name, stream.Name+":")
	return name, !strings.Contains(name, ":")
}
