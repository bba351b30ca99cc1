package prune

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/base/nested"
)

const (
	pruneAnnotation = "kubeplay/prune"
	pruneDisabled   = "disabled"
	// howToRelease is the remedy for a member that should stay for good, with no warning.
	howToRelease = "remove its label " + PartOfLabel + " to release it"
)

// keepMarks are the values by which other tools are told not to delete an object. Each counts as a label or an annotation.
var keepMarks = []struct{ key, value string }{
	{"helm.sh/resource-policy", "keep"},
	{"argocd.argoproj.io/sync-options", "Prune=false"},
	{"argocd.argoproj.io/sync-options", "Prune=confirm"},
	{"argocd.argoproj.io/sync-options", "Delete=false"},
	{"argocd.argoproj.io/sync-options", "Delete=confirm"},
	{"kustomize.toolkit.fluxcd.io/prune", "disabled"},
	{"action.timoni.sh/prune", "disabled"},
	{"kapp.k14s.io/delete-strategy", "orphan"},
	{"cli-utils.sigs.k8s.io/on-remove", "keep"},
	{"client.lifecycle.config.k8s.io/deletion", "detach"},
}

// dataKinds are the kinds whose deletion takes data with it.
var dataKinds = []schema.GroupKind{namespaceKind, crdKind, volumeKind, volumeClaimKind}

// CheckAnnotation rejects a definition whose kubeplay/prune annotation has an unknown value, such as a misspelt one.
func CheckAnnotation(definition *unstructured.Unstructured) error {
	value := nested.Value(definition.Object, "metadata", "annotations", pruneAnnotation)
	if value == nil || value == pruneDisabled {
		return nil
	}
	return fmt.Errorf("the annotation %s has the unknown value %q: write %s to keep the object from being pruned, or leave it out",
		pruneAnnotation, fmt.Sprint(value), pruneDisabled)
}

// keepMark returns the mark that says to keep an object, as "key: value", or "".
func keepMark(object metav1.Object) string {
	for _, values := range []map[string]string{object.GetAnnotations(), object.GetLabels()} {
		// Whatever value reached the cluster, it was meant to protect the object.
		if value, marked := values[pruneAnnotation]; marked {
			return pruneAnnotation + ": " + value
		}
		for _, mark := range keepMarks {
			for option := range strings.SplitSeq(values[mark.key], ",") {
				if strings.EqualFold(strings.TrimSpace(option), mark.value) {
					return mark.key + ": " + mark.value
				}
			}
		}
	}
	return ""
}

// keepReason returns why a dropped member must be kept for its own sake, or "". It may be marked to be kept, have a new
// owner, or hold data.
func (r *run) keepReason(object *unstructured.Unstructured) string {
	member := MemberOf(object)
	mark := keepMark(object)
	owner := otherOwner(object)
	switch {
	case mark != "":
		return "it is marked " + mark
	case owner != "" && HasLabel(member.GroupKind) && !r.snapshot.Members[member].Marked:
		return "it now belongs to " + owner + r.advice("; "+howToRelease)
	case slices.Contains(dataKinds, member.GroupKind) && !r.allows(member.GroupKind):
		remedy := fmt.Sprintf(". List %s in prune.allow to delete it, or %s", member.Kind, howToRelease)
		return "what it holds would be lost" + r.advice(remedy)
	}
	return ""
}

// advice returns the part of a reason that says how to have a kept member pruned. It is empty for Discard, where that has no effect.
func (r *run) advice(text string) string {
	if r.discarding {
		return ""
	}
	return text
}

// allows reports whether the task lists a kind that holds data in prune.allow.
func (r *run) allows(kind schema.GroupKind) bool { return slices.Contains(r.Allow, kind.Kind) }
