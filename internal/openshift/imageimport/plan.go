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

// Target names an ImageStream, and optionally one of its tags.
type Target struct {
	Stream, Tag string
	// fullName is the name as the user wrote it. It is the default source of a stream that does not exist yet.
	fullName string
}

// ParseTarget parses STREAM[:TAG]. Given a full image name, it takes the last path segment as the stream.
func ParseTarget(name string) (Target, error) {
	if strings.Contains(name, "@") {
		err := fmt.Errorf("Cannot import by ID, error with definition: %s", name)
		return Target{}, notice.WithHint(err, "To import by digest, put it in source.")
	}
	stream, tag, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if stream == "" || strings.Contains(tag, ":") {
		return Target{}, fmt.Errorf("the name %q is not STREAM or STREAM:TAG", name)
	}
	return Target{Stream: stream, Tag: tag, fullName: name}, nil
}

// importSpec chooses what to import: one tag, a whole repository, or all of the stream's external tags. The stream has no name
// if it does not exist.
func (im *Importer) importSpec(target Target, stream *imagev1.ImageStream) (importSpec imagev1.ImageStreamImportSpec, err error) {
	source := im.Source
	if stream.Name == "" {
		source = cmp.Or(source, target.fullName)
	}
	var tags []imagev1.TagReference
	switch repository := cmp.Or(source, stream.Spec.DockerImageRepository); {
	case !im.All || target.Tag != "":
		tag, err := tagToImport(stream, cmp.Or(target.Tag, defaultTag), source)
		if err != nil {
			return importSpec, err
		}
		tags = append(tags, tag)
	case repository != "":
		all := im.imageSpec(stream, externalTag("", repository))
		importSpec.Repository = &imagev1.RepositoryImportSpec{
			From:            all.From,
			ImportPolicy:    all.ImportPolicy,
			ReferencePolicy: all.ReferencePolicy,
		}
	default:
		tags = slices.DeleteFunc(slices.Clone(stream.Spec.Tags), func(tag imagev1.TagReference) bool { return !isExternal(tag) })
		if len(tags) == 0 {
			err := fmt.Errorf("image stream %s/%s does not have tags pointing to external container images", stream.Namespace, stream.Name)
			return importSpec, notice.WithHint(err, "Set source.")
		}
	}
	for _, tag := range tags {
		importSpec.Images = append(importSpec.Images, im.imageSpec(stream, tag))
	}
	return importSpec, nil
}

// imageSpec returns the request for one external tag. Its policies combine those of the tag, the stream and the task.
func (im *Importer) imageSpec(stream *imagev1.ImageStream, tag imagev1.TagReference) imagev1.ImageImportSpec {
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
	return imagev1.ImageImportSpec{
		From:            *tag.From,
		To:              &corev1.LocalObjectReference{Name: tag.Name},
		ImportPolicy:    policy,
		ReferencePolicy: reference,
	}
}

// isExternal reports whether a tag points to an image in a registry, rather than to another tag.
func isExternal(tag imagev1.TagReference) bool {
	return tag.From != nil && tag.From.Kind == externalImage
}

func externalTag(name, source string) imagev1.TagReference {
	return imagev1.TagReference{Name: name, From: &corev1.ObjectReference{Kind: externalImage, Name: source}}
}

// tagToImport follows aliases within the stream to the tag that names an external image. If the stream lacks the tag, it
// returns a new one that points to source. It rejects a source that differs from an existing tag's.
func tagToImport(stream *imagev1.ImageStream, name, source string) (imagev1.TagReference, error) {
	for aliases := range len(stream.Spec.Tags) + 1 {
		at := slices.IndexFunc(stream.Spec.Tags, func(tag imagev1.TagReference) bool { return tag.Name == name })
		if at < 0 {
			if name == defaultTag {
				source = cmp.Or(source, stream.Spec.DockerImageRepository)
			}
			if source == "" || aliases > 0 {
				err := fmt.Errorf("the tag %s does not exist on the image stream - choose an existing tag to import", name)
				return imagev1.TagReference{}, notice.WithHint(err, "Or set source.")
			}
			return externalTag(name, source), nil
		}
		tag := stream.Spec.Tags[at]
		next, isAlias := aliasOf(stream, tag)
		switch {
		case isAlias:
			name = next
		case !isExternal(tag):
			return tag, fmt.Errorf("tag %s points to no external image, so it cannot be imported", name)
		case source != "" && source != tag.From.Name:
			return tag, fmt.Errorf("the tag %s points to %s: you cannot change the source using this module. "+
				"Edit the ImageStream with the k8s module", name, tag.From.Name)
		default:
			return tag, nil
		}
	}
	return imagev1.TagReference{}, fmt.Errorf("tag %s on the image stream is an alias that leads back to itself", name)
}

// aliasOf returns the name of the tag that tag refers to, if that is in the same stream.
func aliasOf(stream *imagev1.ImageStream, tag imagev1.TagReference) (name string, isAlias bool) {
	if tag.From == nil || tag.From.Kind != "ImageStreamTag" || cmp.Or(tag.From.Namespace, stream.Namespace) != stream.Namespace {
		return "", false
	}
	name = strings.TrimPrefix(tag.From.Name, stream.Name+":")
	return name, !strings.Contains(name, ":")
}
