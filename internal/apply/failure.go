package apply

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// writeError keeps the server's error for its code, under a message that is safe to show.
type writeError struct {
	message string
	cause   error
}

func (e *writeError) Error() string { return e.message }
func (e *writeError) Unwrap() error { return e.cause }

// The server quotes the whole patched object when it cannot decode it.
var quotedPatch = regexp.MustCompile(`patch: Invalid value: "(?:[^"\\]|\\.)*"`)

func (a *Applier) failure(it *item, verb string, err error) error {
	return Failure(verb, it.Title(), err, a.wayOut(err))
}

// Failure words a refused request as playbooks expect it: "Failed to VERB object: ...".
func Failure(verb, title string, err error, wayOut string) error {
	cause := quotedPatch.ReplaceAllString(err.Error(), "the patch is not valid")
	if wayOut != "" {
		cause = strings.TrimSuffix(cause, ".") + ". " + wayOut
	}
	return &writeError{message: fmt.Sprintf("Failed to %s object: %s: %s", verb, title, cause), cause: err}
}

func (a *Applier) wayOut(err error) string {
	switch {
	case a.Strategy == ClientSide && strings.Contains(err.Error(), "metadata.annotations: Too long"):
		return "apply keeps a copy of the definition in an annotation, which holds at most 256 KiB. " +
			"Add server_side_apply: {field_manager: NAME}, which needs no copy."
	case ownershipConflict(err):
		return "To take these fields over, set force_conflicts: true under server_side_apply."
	}
	return ""
}

func ownershipConflict(err error) bool {
	return apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
}

// refused tells an answer from the server from a failure to get one.
func refused(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status)
}
