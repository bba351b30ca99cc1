package apply

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

// immutableWayOut is empty unless the error is about immutable fields.
func (a *Applier) immutableWayOut(it *item, err error) string {
	fields := immutableFields(err)
	if len(fields) == 0 || it.live == nil || it.deleted || a.Subresource != "" {
		return ""
	}
	cause := strings.Join(fields, ", ") + " cannot be changed in place"
	if loss := a.lossByRecreating(it); loss != "" {
		return cause + ", and recreate does not delete " + loss + "."
	}
	return cause + ". To delete the object and create it anew, give k8s its whole definition, with state: present and recreate: true."
}
