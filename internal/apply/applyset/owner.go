package applyset

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// claims are the marks by which other tools know what they may change and prune.
var claims = []struct{ tool, label, annotation string }{
	{tool: "Helm", annotation: "meta.helm.sh/release-name"},
	{tool: "Argo CD", annotation: "argocd.argoproj.io/tracking-id"},
	{tool: "Argo CD", label: "argocd.argoproj.io/instance"},
	{tool: "Flux", label: "kustomize.toolkit.fluxcd.io/name"},
	{tool: "Timoni", label: "instance.timoni.sh/name"},
	{tool: "kapp", label: "kapp.k14s.io/app"},
	{tool: "kpt", annotation: "config.k8s.io/owning-inventory"},
}

// otherTool says which tool claims the live object, and by what. A mark that the definition has too is no claim.
func otherTool(live, definition metav1.Object) string {
	labels, annotations := live.GetLabels(), live.GetAnnotations()
	for _, c := range claims {
		if value := labels[c.label]; value != "" && value != definition.GetLabels()[c.label] {
			return fmt.Sprintf("%s, by its label %s", c.tool, c.label)
		}
		if value := annotations[c.annotation]; value != "" && value != definition.GetAnnotations()[c.annotation] {
			return fmt.Sprintf("%s, by its annotation %s", c.tool, c.annotation)
		}
	}
	return ""
}

// Claimant says who else claims an object: a tool or a controller.
func Claimant(object metav1.Object) string {
	if controller := metav1.GetControllerOfNoCopy(object); controller != nil {
		return fmt.Sprintf("the %s %s", controller.Kind, controller.Name)
	}
	return otherTool(object, &metav1.ObjectMeta{})
}

// IsParent reports whether the object records a set, whichever tool's.
func IsParent(object metav1.Object) bool { return object.GetLabels()[idLabel] != "" }

// Admit refuses a live object that the set must not take, since it could later delete it.
func (p Parent) Admit(live, definition metav1.Object) error {
	set, controller := live.GetLabels()[PartOfLabel], metav1.GetControllerOfNoCopy(live)
	switch tool := otherTool(live, definition); {
	case set != "" && set != p.ID():
		return fmt.Errorf("it belongs to another set, %s. To move it, first remove its label %s", set, PartOfLabel)
	case IsParent(live):
		return fmt.Errorf("it is the parent of a set, by its label %s. Leave it out", idLabel)
	case tool != "":
		return fmt.Errorf("it belongs to %s. To take it over, first remove that", tool)
	case set == "" && controller != nil && metav1.GetControllerOfNoCopy(definition) == nil:
		return fmt.Errorf("it belongs to the %s %s, which controls it. To take it all the same, first label it %s=%s",
			controller.Kind, controller.Name, PartOfLabel, p.ID())
	}
	return nil
}
