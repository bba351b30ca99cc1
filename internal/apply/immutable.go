package apply

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
)

var (
	// The server has no code for an immutable field, only these wordings.
	immutableWording = regexp.MustCompile(`(?i)\bimmutable\b|may not (change|be changed)|cannot (change|be changed)|updates to .* are forbidden`)
	// A refusal quotes the user's values, which may say anything.
	quotedText = regexp.MustCompile(`"(\\.|[^"\\])*"`)
)

// immutableFields names the fields that an update was refused for altering.
func immutableFields(err error) (fields []string) {
	refusal, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || !apierrors.IsInvalid(err) || refusal.ErrStatus.Details == nil {
		return nil
	}
	for _, cause := range refusal.ErrStatus.Details.Causes {
		// Another UID, say, means that the definition is of another object.
		if strings.HasPrefix(cause.Field, "metadata.") {
			return nil
		}
		if immutableWording.MatchString(quotedText.ReplaceAllString(cause.Message, "")) && !slices.Contains(fields, cause.Field) {
			fields = append(fields, cause.Field)
		}
	}
	return fields
}

// immutableRemedy is empty unless the error is about immutable fields.
func (a *Applier) immutableRemedy(it *Item, err error) string {
	fields := immutableFields(err)
	if len(fields) == 0 || it.Live == nil || it.deleted || a.Subresource != "" {
		return ""
	}
	if subresource := podSubresource(it); subresource != "" {
		return "The server takes this change only through the Pod's " + subresource + " subresource, which k8s does not write."
	}
	cause := strings.Join(fields, ", ") + " cannot be changed in place"
	if loss := a.lossByRecreating(it); loss != "" {
		return cause + ", and recreate does not delete " + loss + "."
	}
	return cause + ". To delete the object and create it anew, give k8s its whole definition, with state: present and recreate: true."
}

// podSubresource names the subresource through which a running Pod takes the change that its definition asks for.
func podSubresource(it *Item) string {
	var wanted, live corev1.Pod
	convert := runtime.DefaultUnstructuredConverter.FromUnstructured
	if it.Resource.Group != "" || it.Resource.Kind != "Pod" || convert(it.Definition.Object, &wanted) != nil || convert(it.Live.Object, &live) != nil {
		return ""
	}
	if !equality.Semantic.DeepDerivative(wanted.Spec.EphemeralContainers, live.Spec.EphemeralContainers) {
		return "ephemeralcontainers"
	}
	for _, container := range wanted.Spec.Containers {
		if slices.ContainsFunc(live.Spec.Containers, func(held corev1.Container) bool {
			return held.Name == container.Name && !equality.Semantic.DeepDerivative(container.Resources, held.Resources)
		}) {
			return "resize"
		}
	}
	return ""
}
