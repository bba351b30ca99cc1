package rollback

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
)

// The stages of a restore.
const (
	// A webhook that the task has broken would reject the other requests.
	stageAdmission = iota
	// An object can be written in an API version only as long as its CRD serves that.
	stageNewVersions
	// The old schema must be back before an object can hold its old fields.
	stageCRDs
	// A pod that starts from an old template must find the old settings.
	stageSettings
	stageRest
	// The task may need the permissions that it has granted itself.
	stagePermissions
)

// sortForRestore puts objects, given in the order of their writes, into the order of their rollback.
// Within a stage, the last one to be written comes first.
func sortForRestore(objects []*object) {
	var oldCRDs []*unstructured.Unstructured
	for _, o := range objects {
		if o.member.Kind == "CustomResourceDefinition" && len(o.writes) > 0 && !o.isCreated() {
			oldCRDs = append(oldCRDs, o.writes[0].Before)
		}
	}
	slices.Reverse(objects)
	slices.SortStableFunc(objects, func(a, b *object) int { return cmp.Compare(stageOf(a.live, oldCRDs), stageOf(b.live, oldCRDs)) })
}

// stageOf returns the stage in which an object is restored. oldCRDs holds what the task's CRDs go back to.
func stageOf(object *unstructured.Unstructured, oldCRDs []*unstructured.Unstructured) int {
	kind := object.GroupVersionKind()
	for _, crd := range oldCRDs {
		serves := func(version map[string]any) bool { return version["name"] == kind.Version && version["served"] == true }
		if apply.DefinedKind(crd) == kind.GroupKind() && !slices.ContainsFunc(nested.Maps(crd.Object, "spec", "versions"), serves) {
			return stageNewVersions
		}
	}
	switch {
	case kind.Group == "admissionregistration.k8s.io":
		return stageAdmission
	case kind.Kind == "CustomResourceDefinition":
		return stageCRDs
	case kind.Group == "rbac.authorization.k8s.io" || kind.Group == "authorization.openshift.io":
		return stagePermissions
	case cluster.IsBuiltIn(kind.Group) && slices.Contains(settingKinds, kind.Kind):
		return stageSettings
	}
	return stageRest
}

// settingKinds are the kinds that admit or configure a pod.
var settingKinds = []string{"Namespace", "ConfigMap", "Secret", "ServiceAccount", "LimitRange", "ResourceQuota", "NetworkPolicy"}

// obstructingKinds are the kinds of which a new object may reject the old values, or keep the old pods from becoming ready.
var obstructingKinds = []string{
	"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "MutatingAdmissionPolicyBinding", "ValidatingAdmissionPolicyBinding",
	"LimitRange", "ResourceQuota", "NetworkPolicy", "HorizontalPodAutoscaler",
}

// obstructs reports whether a created object must be deleted before the others are restored.
func (o *object) obstructs() bool {
	return cluster.IsBuiltIn(o.member.Group) && slices.Contains(obstructingKinds, o.member.Kind)
}
