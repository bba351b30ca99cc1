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

func (a *Applier) failure(it *Item, verb string, err error) error {
	return Failure(verb, it.Title(), err, a.remedy(it, err))
}

// Failure words a refused request as playbooks expect it: "Failed to VERB object: ...".
func Failure(verb, title string, err error, remedy string) error {
	if remedy != "" {
		err = fmt.Errorf("%w. %s", err, remedy)
	}
	return fmt.Errorf("Failed to %s object: %s: %w", verb, title, err)
}

func (a *Applier) remedy(it *Item, err error) string {
	switch {
	case a.Strategy == ClientSide && strings.Contains(err.Error(), "metadata.annotations: Too long"):
		return "apply keeps a copy of the definition in an annotation, which holds at most 256 KiB. " +
			"Add server_side_apply: {field_manager: NAME}, which needs no copy."
	case it.isExportOfAnother() && (apierrors.IsConflict(err) || rejectsField(err, "metadata.uid")):
		return exportedRemedy
	case ownershipConflict(err):
		return "To take these fields over, set force_conflicts: true under server_side_apply."
	case quirks.Of(it.Definition).MetadataRemedy != "" && it.Live != nil && rejectsField(err, "metadata"):
		return quirks.Of(it.Definition).MetadataRemedy
	case apierrors.IsAlreadyExists(err) && it.unseen != nil:
		return "It cannot be updated, since " + it.unseen.Error()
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
	return slices.ContainsFunc(status.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool { return strings.HasPrefix(cause.Field, path) })
}

func ownershipConflict(err error) bool {
	return apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
}

// refused tells an answer from the server from a failure to get one.
func refused(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status)
}
