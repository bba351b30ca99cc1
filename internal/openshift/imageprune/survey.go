// Package imageprune removes the images that nothing uses: from image streams, from the registry and from the API.
package imageprune

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

// Policy says which unused images may be removed.
type Policy struct {
	// Namespace, if set, limits pruning to that namespace's streams and to the images that they refer to.
	Namespace string
	// Cutoff protects every image, stream and tag revision that was created after it.
	Cutoff time.Time
	// Imported also allows removing images that were not pushed to the cluster's registry.
	Imported bool
	// OverSizeLimit removes from streams only the images that exceed a LimitRange.
	OverSizeLimit bool
	// IgnoreInvalidRefs turns an image reference that cannot be parsed from an error into a warning.
	IgnoreInvalidRefs bool
}

// image is an Image object, with the fields that a plan needs.
type image struct {
	object *unstructured.Unstructured
	size   int64
	// blobs are its layers and its config, and children the images of a manifest list.
	blobs, children []string
}

// pushed reports whether the image was pushed to the cluster's registry, rather than imported.
func (i image) pushed() bool {
	return i.object.GetAnnotations()[imagev1.ManagedByOpenShiftAnnotation] == "true"
}

// stream is an ImageStream, both typed and as it was read.
type stream struct {
	imagev1.ImageStream
	object *unstructured.Unstructured
}

func (s stream) repository() string { return s.Namespace + "/" + s.Name }

// digests returns the image of every revision of every tag.
func (s stream) digests() []string {
	var digests []string
	for _, tag := range s.Status.Tags {
		for _, revision := range tag.Items {
			digests = append(digests, revision.Image)
		}
	}
	return digests
}

// survey is a snapshot of everything that a plan depends on, from all namespaces.
type survey struct {
	Policy
	imageKind, streamKind cluster.Resource

	streams []stream
	images  map[string]image
	used    uses
	// limits has each namespace's lowest limit on an image's size.
	limits map[string]int64
}

// takeSurvey lists the ImageStreams and Images of all namespaces, and the workloads and builds that use images.
// It then checks the image references that it found. With OverSizeLimit it also reads the LimitRanges.
func takeSurvey(ctx context.Context, client *cluster.Client, policy Policy) (*survey, error) {
	s := &survey{Policy: policy, images: map[string]image{}, used: newUses(), limits: map[string]int64{}}
	var err error
	// Streams are listed before images. An image that a stream refers to and the later list lacks was then deleted, and is not
	// new.
	s.streamKind, err = forEachObject(ctx, client, imagev1.GroupVersion.String(), "ImageStream", s.addStream)
	if err != nil {
		return nil, err
	}
	s.imageKind, err = forEachObject(ctx, client, imagev1.GroupVersion.String(), "Image", s.addImage)
	if err != nil {
		return nil, err
	}
	if policy.OverSizeLimit {
		_, err = forEachObject(ctx, client, "v1", "LimitRange", s.addLimits)
		if err != nil {
			return nil, err
		}
	}
	for _, user := range imageUsers {
		_, err := forEachObject(ctx, client, user.apiVersion, user.kind, func(object *unstructured.Unstructured) error {
			s.used.add(object, user.podSpec)
			return nil
		})
		// A cluster can be installed without builds or DeploymentConfigs.
		notInstalled := cluster.IsUnknownKind(err) && strings.Contains(user.apiVersion, ".openshift.io/")
		if err != nil && !notInstalled {
			return nil, err
		}
	}
	s.used.resolveTags(s.streams)
	return s, s.checkReferences(ctx)
}

// checkReferences reports the image references that could not be parsed: as an error, or as a warning with IgnoreInvalidRefs.
func (s *survey) checkReferences(ctx context.Context) error {
	const shown = 10
	invalid := sets.List(s.used.invalid)
	if len(invalid) == 0 {
		return nil
	}
	if len(invalid) > shown {
		invalid = append(invalid[:shown], fmt.Sprintf("and %d more", len(invalid)-shown))
	}
	if s.IgnoreInvalidRefs {
		notice.Warn(ctx, "Ignored invalid image references: %s.", strings.Join(invalid, "; "))
		return nil
	}
	return fmt.Errorf("Cannot tell which images are in use: %s. Correct these references, or set ignore_invalid_refs.",
		strings.Join(invalid, "; "))
}

// forEachObject calls add for each object of a kind in all namespaces, page by page, and returns the kind's resource.
func forEachObject(
	ctx context.Context, client *cluster.Client, apiVersion, kind string, add func(*unstructured.Unstructured) error,
) (cluster.Resource, error) {
	resource, err := client.Resolve(ctx, apiVersion, kind)
	if err != nil {
		return resource, err
	}
	var unreadable error
	addAndDiscard := func(object *unstructured.Unstructured) *unstructured.Unstructured {
		if err := add(object); err != nil {
			unreadable = fmt.Errorf("%s cannot be read: %w", apply.Title(object), err)
		}
		return nil
	}
	_, err = query.List(ctx, client, query.Selection{Resource: resource, Transform: addAndDiscard})
	if err != nil {
		return resource, fmt.Errorf("Failed to list %s in all namespaces: %w", resource.Resource, err)
	}
	return resource, unreadable
}

func decode(object *unstructured.Unstructured, into any) error {
	return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into)
}

func (s *survey) addStream(object *unstructured.Unstructured) error {
	added := stream{object: object}
	err := decode(object, &added.ImageStream)
	s.streams = append(s.streams, added)
	return err
}

// addImage records an Image with its size, blobs and children.
func (s *survey) addImage(object *unstructured.Unstructured) error {
	var typed imagev1.Image
	if err := decode(object, &typed); err != nil {
		return err
	}
	added := image{object: object}
	added.size = nested.Number(object.Object, "dockerImageMetadata", "Size")
	for _, layer := range typed.DockerImageLayers {
		added.blobs = append(added.blobs, layer.Name)
	}
	// A manifest list has no config, and gives its own digest here.
	if config := nested.Text(object.Object, "dockerImageMetadata", "Id"); config != typed.Name {
		added.blobs = append(added.blobs, config)
	}
	for _, child := range typed.DockerImageManifests {
		added.children = append(added.children, child.Digest)
	}
	s.images[typed.Name] = added
	return nil
}

// addLimits records a LimitRange's limit on image size, if it is the lowest in its namespace.
func (s *survey) addLimits(object *unstructured.Unstructured) error {
	var limits corev1.LimitRange
	err := decode(object, &limits)
	for _, limit := range limits.Spec.Limits {
		if size, set := limit.Max[corev1.ResourceStorage]; set && limit.Type == imagev1.LimitTypeImage {
			if lowest, has := s.limits[limits.Namespace]; !has || size.Value() < lowest {
				s.limits[limits.Namespace] = size.Value()
			}
		}
	}
	return err
}

// withChildren returns the digests, together with the children of any manifest lists among them, at any depth.
func (s *survey) withChildren(digests ...string) sets.Set[string] {
	all := sets.New[string]()
	queue := slices.Clone(digests)
	for len(queue) > 0 {
		digest := queue[0]
		queue = queue[1:]
		if !all.Has(digest) {
			all.Insert(digest)
			queue = append(queue, s.images[digest].children...)
		}
	}
	return all
}

func (s *survey) blobsOf(digests sets.Set[string]) sets.Set[string] {
	blobs := sets.New[string]()
	for digest := range digests {
		blobs.Insert(s.images[digest].blobs...)
	}
	return blobs
}

// isProtected reports whether an image must be kept in every stream: it is in use, too young, or imported while the policy
// keeps those. A manifest list is protected if one of its children is in use or too young, since the registry serves a child
// only through its list.
func (s *survey) isProtected(digest string) bool {
	if found, exists := s.images[digest]; exists && !s.Imported && !found.pushed() {
		return true
	}
	for member := range s.withChildren(digest) {
		found, exists := s.images[member]
		if s.used.digests.Has(member) || (exists && found.object.GetCreationTimestamp().After(s.Cutoff)) {
			return true
		}
	}
	return false
}
