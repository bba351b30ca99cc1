package imageprune

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/openshift/library-go/pkg/image/reference"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
)

const (
	triggersAnnotation = "image.openshift.io/triggers"
	templateSpec       = "spec.template.spec"
)

// imageUsers are the kinds that refer to images, each with the path of its pod spec.
var imageUsers = []struct{ apiVersion, kind, podSpec string }{
	{"v1", "Pod", "spec"},
	{"v1", "ReplicationController", templateSpec},
	{"apps/v1", "ReplicaSet", templateSpec},
	{"apps/v1", "Deployment", templateSpec},
	{"apps/v1", "DaemonSet", templateSpec},
	{"apps/v1", "StatefulSet", templateSpec},
	{"batch/v1", "Job", templateSpec},
	{"batch/v1", "CronJob", "spec.jobTemplate." + templateSpec},
	{"apps.openshift.io/v1", "DeploymentConfig", templateSpec},
	{"build.openshift.io/v1", "Build", ""},
	{"build.openshift.io/v1", "BuildConfig", ""},
}

// The dotted paths of the fields that refer to images, for valuesAt.
var (
	pullSpecsInPod = []string{"containers.image", "initContainers.image", "ephemeralContainers.image", "volumes.image.reference"}
	pullSpecs      = []string{"spec.strategy.customParams.image", "spec.triggers.imageChangeParams.lastTriggeredImage"}
	// What a container runs is still in use after its tag has moved on.
	imageIDs = []string{
		"status.containerStatuses.imageID", "status.initContainerStatuses.imageID", "status.ephemeralContainerStatuses.imageID",
	}
	objectReferences = []string{
		"spec.strategy.sourceStrategy.from", "spec.strategy.dockerStrategy.from", "spec.strategy.customStrategy.from",
		"spec.source.images.from", "spec.triggers.imageChange.from", "spec.triggers.imageChangeParams.from",
	}
)

// uses collects the images that workloads and builds refer to.
type uses struct {
	// A digest is recorded without its registry and repository, and a tag without its registry, since the cluster's own
	// registry has several names.
	digests sets.Set[string]
	tags    sets.Set[string] // NAMESPACE/STREAM:TAG
	// invalid describes each reference that could not be parsed.
	invalid sets.Set[string]
}

func newUses() uses {
	return uses{digests: sets.New[string](), tags: sets.New[string](), invalid: sets.New[string]()}
}

// add records every image reference of one object. podSpec is the dotted path of its pod spec.
// A reference that cannot be parsed is recorded in u.invalid.
func (u uses) add(object *unstructured.Unstructured, podSpec string) {
	check := func(name string, valid bool) {
		if !valid {
			u.invalid.Insert(fmt.Sprintf("%s names %q", apply.Title(object), name))
		}
	}
	specs := valuesAt[string](object.Object, pullSpecs...)
	for _, spec := range valuesAt[map[string]any](object.Object, podSpec) {
		specs = append(specs, valuesAt[string](spec, pullSpecsInPod...)...)
	}
	for _, spec := range specs {
		check(spec, u.addPullSpec(object.GetNamespace(), spec))
	}
	for _, id := range valuesAt[string](object.Object, imageIDs...) {
		u.digests.Insert(id[strings.LastIndex(id, "@")+1:])
	}
	sources := valuesAt[map[string]any](object.Object, objectReferences...)
	if annotation := object.GetAnnotations()[triggersAnnotation]; annotation != "" {
		var triggers []any
		check(annotation, json.Unmarshal([]byte(annotation), &triggers) == nil)
		sources = append(sources, valuesAt[map[string]any](triggers, "from")...)
	}
	for _, from := range sources {
		name := nested.Text(from, "name")
		check(name, u.addSource(nested.Text(from, "kind"), cmp.Or(nested.Text(from, "namespace"), object.GetNamespace()), name))
	}
}

// addPullSpec records a reference such as a container's image, and reports whether it could be parsed.
func (u uses) addPullSpec(namespace, spec string) (valid bool) {
	// The image is blank until a trigger has set it.
	spec = strings.TrimSpace(spec)
	if spec == "" {
		return true
	}
	parsed, err := reference.Parse(spec)
	switch {
	case err != nil:
		return false
	case parsed.ID != "":
		u.digests.Insert(parsed.ID)
	case strings.Contains(spec, "/"):
		u.addTag(parsed.Namespace, parsed.Name, parsed.Tag)
	default:
		// With a local lookup policy, a short name refers to a stream in the same namespace.
		name, tag, _ := strings.Cut(spec, ":")
		u.addTag(namespace, name, tag)
	}
	return true
}

// addSource records the from reference of a build or a trigger, and reports whether it is well formed. Any kind other than
// DockerImage and ImageStreamImage is read as an ImageStreamTag.
func (u uses) addSource(kind, namespace, name string) (valid bool) {
	switch kind {
	case "DockerImage":
		return u.addPullSpec(namespace, name)
	case "ImageStreamImage":
		_, digest, _ := strings.Cut(name, "@")
		u.digests.Insert(digest)
		return isDigest(digest)
	default:
		stream, tag, _ := strings.Cut(name, ":")
		u.addTag(namespace, stream, tag)
		return !strings.ContainsAny(stream+tag, "@:/")
	}
}

func (u uses) addTag(namespace, stream, tag string) {
	u.tags.Insert(namespace + "/" + stream + ":" + cmp.Or(tag, "latest"))
}

// resolveTags adds the digest of the newest revision of each tag that is in use.
func (u uses) resolveTags(streams []stream) {
	for _, s := range streams {
		for _, tag := range s.Status.Tags {
			if len(tag.Items) > 0 && u.tags.Has(s.repository()+":"+tag.Tag) {
				u.digests.Insert(tag.Items[0].Image)
			}
		}
	}
}

// valuesAt returns the values of type T at the dotted paths. A path that passes through a list continues in each of its items.
func valuesAt[T any](value any, paths ...string) []T {
	var found []T
	if list, isList := value.([]any); isList {
		for _, item := range list {
			found = append(found, valuesAt[T](item, paths...)...)
		}
		return found
	}
	fields, _ := value.(map[string]any)
	for _, path := range paths {
		if first, rest, deeper := strings.Cut(path, "."); deeper {
			found = append(found, valuesAt[T](fields[first], rest)...)
		} else if leaf, fits := fields[first].(T); fits {
			found = append(found, leaf)
		}
	}
	return found
}
