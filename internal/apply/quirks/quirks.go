// Package quirks describes the OpenShift kinds that do not behave as Kubernetes objects do, so that every write can allow for them.
package quirks

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/cluster"
)

const (
	authorizationGroup = "authorization.openshift.io"
	imageGroup         = "image.openshift.io"
)

// Kind holds the quirks of one kind. The zero value has none.
type Kind struct {
	// Proxy marks a view of a Kubernetes kind. A server-side apply cannot create one, and its field owners are not kept.
	Proxy bool
	// Embedded marks a part of another object. It has no field owners, so it does not support server-side apply.
	Embedded bool
	// FixedAnnotations marks a kind whose updates cannot write a last-applied annotation.
	FixedAnnotations bool
	// MetadataRemedy, if set, explains an update that was rejected for its labels or annotations.
	MetadataRemedy string

	// find, if set, takes over when a GET has failed with cause. That is nil if the kind has no GET.
	find func(ctx context.Context, client *cluster.Client, target Target, cause error) (*unstructured.Unstructured, error)

	// Each of these is optional, and implements one method: Check, ForCreate, CompleteReplace, CompletePatch,
	// MoreOperations, Writable and Discarded, in that order.
	check     func(desired *unstructured.Unstructured) error
	create    func(object *unstructured.Unstructured)
	replace   func(object, live *unstructured.Unstructured)
	patch     func(patch map[string]any, desired, live *unstructured.Unstructured)
	operate   func(patched, live *unstructured.Unstructured) ([]map[string]any, error)
	writable  func(content map[string]any) map[string]any
	discarded func(desired, live *unstructured.Unstructured) []string
}

var binding = Kind{Proxy: true, check: checkSubjects, replace: keepSubjects, patch: patchSubjects, operate: subjectOperations}

var kinds = map[schema.GroupKind]Kind{
	{Group: authorizationGroup, Kind: "RoleBinding"}:        binding,
	{Group: authorizationGroup, Kind: "ClusterRoleBinding"}: binding,
	{Group: authorizationGroup, Kind: "Role"}:               {Proxy: true},
	{Group: authorizationGroup, Kind: "ClusterRole"}:        {Proxy: true},

	projectKind: {Proxy: true, FixedAnnotations: true, MetadataRemedy: projectRemedy, find: findProject, replace: replaceProject},

	{Group: imageGroup, Kind: "ImageStreamTag"}: {
		Embedded:       true,
		MetadataRemedy: tagLabelsRemedy,
		find:           findTag,
		create:         keepTagAnnotations,
		writable:       writableOfTag,
		discarded:      discardedMetadata,
	},
	{Group: imageGroup, Kind: "ImageTag"}: {
		Embedded: true, FixedAnnotations: true, MetadataRemedy: tagMetadataRemedy, replace: keepMetadata, discarded: discardedMetadata,
	},
	{Group: imageGroup, Kind: "ImageSignature"}: {Embedded: true, FixedAnnotations: true, find: findSignature},

	{Group: "route.openshift.io", Kind: "Route"}:           {replace: keepGeneratedHost},
	{Group: "apps.openshift.io", Kind: "DeploymentConfig"}: {replace: keepDefaults(10, "revisionHistoryLimit")},
	{Group: "build.openshift.io", Kind: "BuildConfig"}: {
		replace: keepDefaults(5, "successfulBuildsHistoryLimit", "failedBuildsHistoryLimit"),
	},
}

// Of returns the quirks of an object's kind.
func Of(object *unstructured.Unstructured) Kind { return kinds[object.GroupVersionKind().GroupKind()] }

// Check rejects a definition of which the server would ignore a part.
func (k Kind) Check(desired *unstructured.Unstructured) error {
	if k.check == nil {
		return nil
	}
	return k.check(desired)
}

// ForCreate returns the object to send in a create. It does not alter its argument.
func (k Kind) ForCreate(object *unstructured.Unstructured) *unstructured.Unstructured {
	if k.create != nil {
		object = object.DeepCopy()
		k.create(object)
	}
	return object
}

// CompleteReplace adds to the body of a replace what the server needs, or would lose.
func (k Kind) CompleteReplace(object, live *unstructured.Unstructured) {
	if k.replace != nil {
		k.replace(object, live)
	}
}

// CompletesPatches reports whether a patch has no effect, or the wrong one, without CompletePatch.
func (k Kind) CompletesPatches() bool { return k.patch != nil }

// CompletePatch adds to a merge patch what it needs to bring the live object to the definition.
func (k Kind) CompletePatch(patch map[string]any, desired, live *unstructured.Unstructured) {
	if k.patch != nil {
		k.patch(patch, desired, live)
	}
}

// MoreOperations returns what must follow a JSON patch that turns live into patched, for it to take effect.
func (k Kind) MoreOperations(patched, live *unstructured.Unstructured) ([]map[string]any, error) {
	if k.operate == nil {
		return nil, nil
	}
	return k.operate(patched, live)
}

// Writable returns the part of an object's content that is compared to find out whether a write changed it.
func (k Kind) Writable(content map[string]any) map[string]any {
	if k.writable == nil {
		return content
	}
	return k.writable(content)
}

// Discarded names the fields of a definition that a create has dropped without an error.
func (k Kind) Discarded(desired, live *unstructured.Unstructured) []string {
	if k.discarded == nil {
		return nil
	}
	return k.discarded(desired, live)
}
