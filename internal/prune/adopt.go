package prune

import (
	"errors"
	"fmt"

	"kubeplay/internal/apply"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ownerMark is a label or an annotation by which another tool knows what it may change and prune.
type ownerMark struct{ tool, label, annotation string }

// deployerMarks are those of the tools that people deploy applications with.
var deployerMarks = []ownerMark{
	{tool: "Helm", annotation: "meta.helm.sh/release-name"},
	{tool: "Argo CD", annotation: "argocd.argoproj.io/tracking-id"},
	{tool: "Argo CD", label: "argocd.argoproj.io/instance"},
	{tool: "Flux", label: "kustomize.toolkit.fluxcd.io/name"},
	{tool: "Timoni", label: "instance.timoni.sh/name"},
	{tool: "kapp", label: "kapp.k14s.io/app"},
	{tool: "kpt", annotation: "config.k8s.io/owning-inventory"},
}

// ownerMarks adds those of the cluster's own tools, which set no controller reference.
var ownerMarks = append([]ownerMark{
	{tool: "k3s or Rancher", label: "objectset.rio.cattle.io/hash"},
	{tool: "OLM", label: "olm.owner"},
	{tool: "OLM", label: "olm.managed"},
	{tool: "the addon manager", label: "addonmanager.kubernetes.io/mode"},
}, deployerMarks...)

// otherTool returns the tool that manages the live object and the mark that shows it, or "". A mark that the definition has
// too does not count.
func otherTool(marks []ownerMark, live, definition metav1.Object) string {
	labels := live.GetLabels()
	annotations := live.GetAnnotations()
	for _, mark := range marks {
		if value := labels[mark.label]; value != "" && value != definition.GetLabels()[mark.label] {
			return fmt.Sprintf("%s, by its label %s", mark.tool, mark.label)
		}
		if value := annotations[mark.annotation]; value != "" && value != definition.GetAnnotations()[mark.annotation] {
			return fmt.Sprintf("%s, by its annotation %s", mark.tool, mark.annotation)
		}
	}
	return ""
}

// otherOwner describes the controller or the tool that manages an object, or returns "" if there is none.
func otherOwner(object metav1.Object) string {
	if controller := metav1.GetControllerOfNoCopy(object); controller != nil {
		return fmt.Sprintf("the %s %s", controller.Kind, controller.Name)
	}
	return otherTool(ownerMarks, object, &metav1.ObjectMeta{})
}

// CheckAdoptable rejects a live object that belongs to another set, tool or controller. The set must not adopt it, since it
// could later delete it.
func (p Parent) CheckAdoptable(live, definition metav1.Object) error {
	set := live.GetLabels()[PartOfLabel]
	controller := metav1.GetControllerOfNoCopy(live)
	tool := otherTool(ownerMarks, live, definition)
	switch {
	case set != "" && set != p.ID():
		return fmt.Errorf("it belongs to another set, %s. To move it, first remove its label %s", set, PartOfLabel)
	case apply.IsSetParent(live):
		return fmt.Errorf("it is the parent of a set, by its label %s. Leave it out", idLabel)
	case tool != "":
		return fmt.Errorf("it belongs to %s. Change it in a task without prune, or remove that mark first to take it over", tool)
	case set == "" && controller != nil && metav1.GetControllerOfNoCopy(definition) == nil:
		return fmt.Errorf("it belongs to the %s %s, which controls it. To take it all the same, first label it %s=%s",
			controller.Kind, controller.Name, PartOfLabel, p.ID())
	}
	return nil
}

// checkAllCanJoin fails the run, before any write, if one of its objects cannot become a member.
func (r *run) checkAllCanJoin(desired []Desired) error {
	var rejections []error
	for _, d := range desired {
		if err := r.checkCanJoin(d); err != nil {
			rejections = append(rejections, fmt.Errorf("%s cannot join the set %s: %w", d.Member, r.Parent, err))
		}
	}
	const shown = 10
	if more := len(rejections) - shown; more > 0 {
		rejections = append(rejections[:shown], fmt.Errorf("and %d more", more))
	}
	return errors.Join(rejections...)
}

// checkCanJoin returns why a desired object cannot become a member, or nil.
func (r *run) checkCanJoin(d Desired) error {
	_, recorded := r.snapshot.Members[d.Member]
	switch {
	case d.Member == Member{secretKind, r.Namespace, r.Name}:
		return errors.New("the set's parent is a Secret of that name. Choose another prune.set")
	case d.Object == nil:
		return nil
	case HasLabel(d.GroupKind):
		return r.CheckAdoptable(d.Object, d.Definition)
	case !recorded:
		return errors.New("it exists already, and a tag has no label to tell whose it is. " +
			"Delete it first, or apply it in a task without prune")
	}
	return nil
}
