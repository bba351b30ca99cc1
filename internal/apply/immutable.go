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
	// immutableWording matches the server's messages about an immutable field, for which it has no error code.
	immutableWording = regexp.MustCompile(
		`(?i)\bimmutable\b|may not (change|be changed)|cannot (change|be changed)|updates to .* are forbidden`)
	// quotedText matches the user's values in such a message. They may contain any words, so they are ignored.
	quotedText = regexp.MustCompile(`"(\\.|[^"\\])*"`)
)

// immutableFields returns the immutable fields that a rejected update tried to change. It returns nil for any other error.
func immutableFields(err error) (fields []string) {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || !apierrors.IsInvalid(err) || status.ErrStatus.Details == nil {
		return nil
	}
	for _, cause := range status.ErrStatus.Details.Causes {
		// Invalid metadata, such as another UID, means that the definition is of another object.
		if strings.HasPrefix(cause.Field, "metadata.") {
			return nil
		}
		if immutableWording.MatchString(quotedText.ReplaceAllString(cause.Message, "")) && !slices.Contains(fields, cause.Field) {
			fields = append(fields, cause.Field)
		}
	}
	return fields
}

// immutableRemedy returns the hint for an error about immutable fields, and "" for any other.
func (a *Applier) immutableRemedy(it *Item, err error) string {
	fields := immutableFields(err)
	if len(fields) == 0 || it.Live == nil || it.deleted || a.Subresource != "" {
		return ""
	}
	if subresource := podSubresource(it); subresource != "" {
		return "The server takes this change only through the Pod's " + subresource + " subresource, which k8s does not write."
	}
	cause := strings.Join(fields, ", ") + " cannot be changed in place"
	if loss := a.dataLossOnRecreate(it); loss != "" {
		return cause + ", and recreate does not delete " + loss + "."
	}
	return cause + ". To delete the object and create it again, give k8s its whole definition, " +
		"with state: present and recreate: true."
}

// podSubresource returns the subresource through which a running Pod accepts the change in its definition, or "".
func podSubresource(it *Item) string {
	if it.Resource.Group != "" || it.Resource.Kind != "Pod" {
		return ""
	}
	var desired, live corev1.Pod
	convert := runtime.DefaultUnstructuredConverter.FromUnstructured
	if convert(it.Definition.Object, &desired) != nil || convert(it.Live.Object, &live) != nil {
		return ""
	}
	if !equality.Semantic.DeepDerivative(desired.Spec.EphemeralContainers, live.Spec.EphemeralContainers) {
		return "ephemeralcontainers"
	}
	for _, container := range desired.Spec.Containers {
		if slices.ContainsFunc(live.Spec.Containers, func(running corev1.Container) bool {
			return running.Name == container.Name && !equality.Semantic.DeepDerivative(container.Resources, running.Resources)
		}) {
			return "resize"
		}
	}
	return ""
}
