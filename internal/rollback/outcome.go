package rollback

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/prune"
)

// maxDetails is how many objects of one state get a line of their own in the report. The others are only named.
const maxDetails = 10

// Outcome is what a rollback did.
type Outcome struct {
	objects []*object
	// unready says why each object that was awaited is not ready.
	unready []string
	// scaleUnknown names each object that may keep the replica count which a deleted autoscaler gave it.
	scaleUnknown []string
	dryRun       bool
}

// RolledBack returns a change for each object that was restored, or that the task created and the rollback deleted.
func (o *Outcome) RolledBack() apply.ChangeSet {
	var changes apply.ChangeSet
	for _, object := range o.inState(undone) {
		changes = append(changes, &apply.Change{Resource: object.items[0].Resource, Object: object.live, Changed: true})
	}
	return changes
}

// Left returns the objects that still have some of the task's changes, or may have.
func (o *Outcome) Left() []prune.Member {
	var members []prune.Member
	for _, object := range o.inState(kept, terminating, failed, unknown) {
		members = append(members, object.member)
	}
	return members
}

// inState returns the objects that are in one of the states, sorted by name.
func (o *Outcome) inState(states ...state) []*object {
	objects := slices.DeleteFunc(slices.Clone(o.objects), func(object *object) bool { return !slices.Contains(states, object.state) })
	slices.SortFunc(objects, func(a, b *object) int { return strings.Compare(a.member.String(), b.member.String()) })
	return objects
}

// Report says which objects are in which state, as text to append to the message of the task's failure.
func (o *Outcome) Report() string {
	if len(o.objects) == 0 {
		return "\nThe task had changed nothing, so there was nothing to roll back."
	}
	if o.dryRun {
		return "\nA real run would roll back what it had written by then."
	}
	var restored, deleted, overwritten []string
	for _, object := range o.inState(undone) {
		title := object.member.String()
		if object.isCreated() {
			deleted = append(deleted, title)
		} else {
			restored = append(restored, title)
		}
		if fields := object.overwrittenFields(); len(fields) > 0 {
			overwritten = append(overwritten, title+": "+strings.Join(fields, ", "))
		}
	}
	return "\n" + o.verdict() +
		notice.FormatList("Restored", restored) +
		notice.FormatList("Deleted", deleted) +
		formatDetails("Left as someone else has set it since", overwritten) +
		o.describe("Restored, but not the owners of its fields", ownersLeft) +
		o.describe("Restored, but not its replica count", scaleLeft) +
		o.describe("Kept", kept) +
		o.describe("Deleted or replaced by someone else", gone) +
		o.describe("Still being deleted", terminating) +
		o.describe("Not rolled back", failed) +
		o.describe("Not known to be rolled back, since its write may have been carried out", unknown) +
		formatDetails("Not known to have its old replica count", o.scaleUnknown) +
		formatDetails("Not ready", o.unready)
}

// overwrittenFields returns the sorted paths of the fields that the task changed, and that someone else has changed since.
func (o *object) overwrittenFields() []string {
	fields := sets.New[string]()
	for _, restore := range o.restores {
		fields.Insert(restore.Overwritten...)
	}
	return sets.List(fields)
}

// verdict returns the sentence that says whether the rollback has worked.
func (o *Outcome) verdict() string {
	switch {
	case len(o.inState(ownersLeft, terminating, failed, unknown)) > 0 || len(o.scaleUnknown) > 0:
		return "The rollback failed. Correct the cause, and run the task again with the definitions that should hold."
	case len(o.unready) > 0:
		return "The task was rolled back, but the old state is not ready."
	}
	return "The task was rolled back."
}

// describe lists the objects in a state under a heading, each with its reason or its error.
func (o *Outcome) describe(heading string, s state) string {
	var lines, others []string
	for i, object := range o.inState(s) {
		title := object.member.String()
		switch {
		case i >= maxDetails:
			others = append(others, title)
		case object.reason != "":
			lines = append(lines, title+": "+object.reason)
		case object.err != nil:
			lines = append(lines, fmt.Sprintf("%s: %v", title, object.err))
		default:
			lines = append(lines, title)
		}
	}
	if len(others) > 0 {
		return formatDetails(heading, lines) + "\n" + heading + ": " + strings.Join(others, ", ")
	}
	return formatDetails(heading, lines)
}

// formatDetails returns the first lines, each on its own after the heading, and the number of the others.
func formatDetails(heading string, lines []string) string {
	var text strings.Builder
	for _, line := range lines[:min(len(lines), maxDetails)] {
		fmt.Fprintf(&text, "\n%s: %s", heading, line)
	}
	if more := len(lines) - maxDetails; more > 0 {
		fmt.Fprintf(&text, "\n%s: %d more", heading, more)
	}
	return text.String()
}
