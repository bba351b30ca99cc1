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

// Policy says which unused images may go.
type Policy struct {
	// Namespace, if set, leaves other namespaces' streams alone, and every image that its own don't hold.
	Namespace string
	// Cutoff is the time after which an image, a stream or a tag's revision is too young to go.
	Cutoff time.Time
	// Imported also lets images go that were not pushed to the cluster's registry.
	Imported bool
	// OverSizeLimit takes from streams only the images that exceed a LimitRange.
	OverSizeLimit     bool
	IgnoreInvalidRefs bool
}

type image struct {
	object *unstructured.Unstructured
	size   int64
	// blobs are its layers and its config, and children the images of a manifest list.
	blobs, children []string
}

func (i image) pushed() bool {
	return i.object.GetAnnotations()[imagev1.ManagedByOpenShiftAnnotation] == "true"
}

type stream struct {
	imagev1.ImageStream
	object *unstructured.Unstructured
}

func (s stream) repository() string { return s.Namespace + "/" + s.Name }

func (s stream) digests() []string {
	var digests []string
	for _, tag := range s.Status.Tags {
		for _, revision := range tag.Items {
			digests = append(digests, revision.Image)
		}
	}
	return digests
}

// survey is all that a plan depends on, from every namespace.
type survey struct {
	Policy
	imageKind, streamKind cluster.Resource

	streams []stream
	images  map[string]image
	used    uses
	// limits has each namespace's lowest limit on an image's size.
	limits map[string]int64
}

func takeSurvey(ctx context.Context, client *cluster.Client, policy Policy) (*survey, error) {
	s := &survey{Policy: policy, images: map[string]image{}, used: newUses(), limits: map[string]int64{}}
	var err error
	// Streams come first: an image that a stream holds and the later list lacks is gone, not new.
	s.streamKind, err = visit(ctx, client, imagev1.GroupVersion.String(), "ImageStream", s.addStream)
	if err != nil {
		return nil, err
	}
	s.imageKind, err = visit(ctx, client, imagev1.GroupVersion.String(), "Image", s.addImage)
	if err != nil {
		return nil, err
	}
	if policy.OverSizeLimit {
		_, err = visit(ctx, client, "v1", "LimitRange", s.addLimits)
		if err != nil {
			return nil, err
		}
	}
	for _, user := range users {
		_, err := visit(ctx, client, user.apiVersion, user.kind, func(object *unstructured.Unstructured) error {
			s.used.add(object, user.podSpec)
			return nil
		})
		// A cluster can be installed without builds or DeploymentConfigs.
		if optional := strings.Contains(user.apiVersion, ".openshift.io/"); err != nil && (!cluster.IsUnknownKind(err) || !optional) {
			return nil, err
		}
	}
	s.used.resolveTags(s.streams)
	return s, s.checkReferences(ctx)
}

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
	return fmt.Errorf("Cannot tell which images are in use: %s. Correct these references, or set ignore_invalid_refs.", strings.Join(invalid, "; "))
}

// visit reads a kind in all namespaces, and keeps none of it.
func visit(ctx context.Context, client *cluster.Client, apiVersion, kind string, add func(*unstructured.Unstructured) error) (cluster.Resource, error) {
	resource, err := client.Resolve(ctx, apiVersion, kind)
	if err != nil {
		return resource, err
	}
	var unreadable error
	_, err = query.List(ctx, client, query.Selection{Resource: resource, Transform: func(object *unstructured.Unstructured) *unstructured.Unstructured {
		if err := add(object); err != nil {
			unreadable = fmt.Errorf("%s cannot be read: %w", apply.Title(object), err)
		}
		return nil
	}})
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

// withChildren returns the images, and those of the manifest lists among them.
func (s *survey) withChildren(digests ...string) sets.Set[string] {
	all := sets.New[string]()
	for queue := slices.Clone(digests); len(queue) > 0; queue = queue[1:] {
		if !all.Has(queue[0]) {
			all.Insert(queue[0])
			queue = append(queue, s.images[queue[0]].children...)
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

// held says that an image stays wherever it is. A list stays for its child, which the registry serves only through it.
func (s *survey) held(digest string) bool {
	if found, exists := s.images[digest]; exists && !s.Imported && !found.pushed() {
		return true
	}
	for member := range s.withChildren(digest) {
		found, exists := s.images[member]
		if s.used.digests.Has(member) || exists && found.object.GetCreationTimestamp().After(s.Cutoff) {
			return true
		}
	}
	return false
}
