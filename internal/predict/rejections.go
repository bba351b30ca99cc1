package predict

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// MayAffectSoFar returns MayAffect for the predictions that there are now. What the task records afterwards does not count for it.
func (o *Overlay) MayAffectSoFar() func(resource schema.GroupResource, namespace string) bool {
	if !o.isActive() {
		return o.MayAffect
	}
	o.state.mu.RLock()
	defer o.state.mu.RUnlock()
	frozen := &Overlay{load: o.load, state: &state{objects: maps.Clone(o.state.objects)}}
	return frozen.MayAffect
}

// MayLift reports whether a predicted change may remove the cause for which the server has rejected an object of a resource.
// It covers what the overlay does not simulate: the usage of a quota, a LimitRange, a StorageClass,
// and webhooks and admission policies with the namespace labels that select them.
func (o *Overlay) MayLift(rejection error, resource schema.GroupResource, namespace string) bool {
	if !o.isActive() {
		return false
	}
	message := rejection.Error()
	isLimited := resource.Resource == "pods" || resource.Resource == "persistentvolumeclaims"
	isQuota := strings.Contains(message, "quota")
	isAdmission := strings.Contains(message, "webhook") || strings.Contains(message, "AdmissionPolicy")
	for k, p := range o.state.where(func(k key) bool { return k.namespace == "" || k.namespace == namespace }) {
		// A Service also frees a quota by a change of its type or its ports.
		freesQuota := k.resource == resource && (p.hidesLive || resource == services && !p.isNew)
		changesLimits := k.resource.String() == "limitranges" && isLimited
		changesAdmission := k.resource.Group == "admissionregistration.k8s.io" && (p.hidesLive || !p.isNew)
		relabels := k.resource == namespaces && k.name == namespace && !p.isNew
		changesClass := k.resource.String() == "storageclasses.storage.k8s.io" && strings.Contains(message, "storageclass")
		if isQuota && freesQuota || changesLimits || changesClass || isAdmission && (changesAdmission || relabels) {
			return true
		}
	}
	return false
}
