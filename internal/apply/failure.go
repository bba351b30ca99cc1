package apply

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/apply/quirks"
)

// failure is Failure for an item, with the remedy that fits the error.
func (a *Applier) failure(it *Item, verb string, err error) error {
	return Failure(verb, it.Title(), err, a.remedy(it, err))
}

// Failure wraps the error of a request in the words that playbooks match: "Failed to VERB object: ...". The remedy may be
// empty.
func Failure(verb, title string, err error, remedy string) error {
	if remedy != "" {
		err = fmt.Errorf("%w. %s", err, remedy)
	}
	return fmt.Errorf("Failed to %s object: %s: %w", verb, title, err)
}

// remedy returns a hint that explains the error or says how to fix it, or "" if none applies.
func (a *Applier) remedy(it *Item, err error) string {
	switch {
	case a.Strategy == ClientSide && strings.Contains(err.Error(), "metadata.annotations: Too long"):
		return "apply keeps a copy of the definition in an annotation, which holds at most 256 KiB. " +
			"Add server_side_apply: {field_manager: NAME}, which needs no copy."
	case it.isExportOfAnother() && (apierrors.IsConflict(err) || rejectsField(err, "metadata.uid")):
		return exportedRemedy
	case isOwnershipConflict(err):
		return "To take these fields over, set force_conflicts: true under server_side_apply."
	case quirks.Of(it.Definition).MetadataRemedy != "" && it.Live != nil && rejectsField(err, "metadata"):
		return quirks.Of(it.Definition).MetadataRemedy
	case apierrors.IsAlreadyExists(err) && it.unreadable != nil:
		return "It cannot be updated, since " + it.unreadable.Error()
	case apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsInternalError(err) || errors.Is(err, errMalformed):
		if field := mistypedField(it.Definition); field != "" && it.Live != nil {
			return field
		}
	}
	return a.immutableRemedy(it, err)
}

// rejectsField reports whether the server found a field, or one below it, invalid.
func rejectsField(err error, path string) bool {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || !apierrors.IsInvalid(err) || status.ErrStatus.Details == nil {
		return false
	}
	return slices.ContainsFunc(status.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool {
		return strings.HasPrefix(cause.Field, path)
	})
}

// isOwnershipConflict reports whether a server-side apply failed because another field manager owns one of its fields.
func isOwnershipConflict(err error) bool {
	return apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
}

// isStatusError reports whether the error is a response from the server, as opposed to a failure to get one.
func isStatusError(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status)
}
