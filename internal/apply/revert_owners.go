package apply

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// owner identifies an entry of managedFields, as the server does.
type owner struct {
	manager, subresource, apiVersion string
	operation                        metav1.ManagedFieldsOperationType
}

// ownerOf returns the owner of an entry. A manager has one entry for its applies, and one for its updates in each API version.
func ownerOf(entry metav1.ManagedFieldsEntry) owner {
	o := owner{manager: entry.Manager, subresource: entry.Subresource, operation: entry.Operation}
	if entry.Operation != metav1.ManagedFieldsOperationApply {
		o.apiVersion = entry.APIVersion
	}
	return o
}

// fieldsOwnedBy returns the fields that an owner has in the entries, which may be none.
func fieldsOwnedBy(entries []metav1.ManagedFieldsEntry, o owner) *fieldpath.Set {
	for _, entry := range entries {
		if ownerOf(entry) == o {
			return fieldSet(entry)
		}
	}
	return fieldpath.NewSet()
}

// revertOwners returns the live managedFields without the changes that a write made to them, from before to after.
// Each owner loses the fields that it gained by the write. It regains those that it lost, unless someone has taken them since.
func revertOwners(before, after, live []metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry {
	takenSince := fieldpath.NewSet()
	for _, entry := range live {
		takenSince = takenSince.Union(fieldSet(entry).Difference(fieldsOwnedBy(after, ownerOf(entry))))
	}
	var reverted []metav1.ManagedFieldsEntry
	var seen []owner
	// An entry from before comes first, so that it has its old time and API version again.
	for _, entry := range slices.Concat(before, live) {
		o := ownerOf(entry)
		if slices.Contains(seen, o) {
			continue
		}
		seen = append(seen, o)
		had := fieldsOwnedBy(before, o)
		got := fieldsOwnedBy(after, o)
		has := fieldsOwnedBy(live, o)
		gained := got.Difference(had)
		// A controller writes the status at once, so a version that was read after a lost response often shows that too.
		if o.subresource == string(Status) {
			gained = fieldpath.NewSet()
		}
		fields := has.Difference(gained).Union(had.Difference(got).Difference(takenSince))
		if i := slices.IndexFunc(live, func(e metav1.ManagedFieldsEntry) bool { return ownerOf(e) == o }); i >= 0 && fields.Equals(has) {
			reverted = append(reverted, live[i])
		} else if !fields.Empty() {
			reverted = append(reverted, withFields(entry, fields))
		}
	}
	return reverted
}

// sameOwners reports whether each owner has the same fields in both lists of entries.
func sameOwners(a, b []metav1.ManagedFieldsEntry) bool {
	return !slices.ContainsFunc(slices.Concat(a, b), func(entry metav1.ManagedFieldsEntry) bool {
		return !fieldsOwnedBy(a, ownerOf(entry)).Equals(fieldsOwnedBy(b, ownerOf(entry)))
	})
}
