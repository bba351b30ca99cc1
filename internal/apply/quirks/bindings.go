package quirks

import (
	"cmp"
	"errors"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"kubeplay/internal/base/nested"
)

// A binding of authorization.openshift.io says whom it binds twice: in subjects, and in userNames and groupNames.
// The server fills in all three on a read. On a write it ignores subjects, unless both lists of names are null.
const (
	subjectsField = "subjects"
	usersField    = "userNames"
	groupsField   = "groupNames"
)

// ErrSubjectsIgnored is the error for a binding that contradicts itself.
var ErrSubjectsIgnored = errors.New("its subjects differ from its userNames and groupNames, and OpenShift would ignore the subjects. " +
	"Remove userNames and groupNames from the definition")

// grantees are the users and groups that a binding binds.
type grantees struct{ users, groups sets.Set[string] }

// equal reports whether both have the same users and groups.
func (g grantees) equal(other grantees) bool {
	return g.users.Equal(other.users) && g.groups.Equal(other.groups)
}

// granteesByNames returns the grantees in a binding's userNames and groupNames.
func granteesByNames(binding *unstructured.Unstructured) grantees {
	users, _, _ := unstructured.NestedStringSlice(binding.Object, usersField)
	groups, _, _ := unstructured.NestedStringSlice(binding.Object, groupsField)
	return grantees{sets.New(users...), sets.New(groups...)}
}

// granteesBySubjects returns the grantees in a binding's subjects. It reports false if the subjects are malformed.
func granteesBySubjects(binding *unstructured.Unstructured) (found grantees, ok bool) {
	found = grantees{sets.New[string](), sets.New[string]()}
	list, isList := binding.Object[subjectsField].([]any)
	for _, item := range list {
		subject, _ := item.(map[string]any)
		name := nested.Text(subject, "name")
		switch nested.Text(subject, "kind") {
		case "User", "SystemUser":
			found.users.Insert(name)
		case "Group", "SystemGroup":
			found.groups.Insert(name)
		case "ServiceAccount":
			found.users.Insert("system:serviceaccount:" + cmp.Or(nested.Text(subject, "namespace"), binding.GetNamespace()) + ":" + name)
		default:
			return found, false
		}
	}
	return found, isList
}

// hasNames reports whether a binding sets userNames or groupNames.
func hasNames(binding *unstructured.Unstructured) bool {
	return binding.Object[usersField] != nil || binding.Object[groupsField] != nil
}

// checkSubjects rejects a binding whose subjects differ from its userNames and groupNames.
func checkSubjects(desired *unstructured.Unstructured) error {
	if desired.Object[subjectsField] == nil || !hasNames(desired) {
		return nil
	}
	bySubjects, ok := granteesBySubjects(desired)
	if !ok || !bySubjects.equal(granteesByNames(desired)) {
		return ErrSubjectsIgnored
	}
	return nil
}

// subjectsToSend returns the definition's subjects, or the live ones if they bind the same users and groups.
// Other tools' updates reorder the subjects and fill in namespaces, which is nothing to undo.
func subjectsToSend(desired, live *unstructured.Unstructured) any {
	source := desired
	bySubjects, ok := granteesBySubjects(desired)
	if ok && bySubjects.equal(granteesByNames(live)) {
		source = live
	}
	return runtime.DeepCopyJSONValue(source.Object[subjectsField])
}

// keepSubjects removes the names from the body of a replace that has subjects, so that the subjects take effect.
func keepSubjects(object, live *unstructured.Unstructured) {
	if object.Object[subjectsField] != nil {
		object.Object[subjectsField] = subjectsToSend(object, live)
		delete(object.Object, usersField)
		delete(object.Object, groupsField)
	}
}

// patchSubjects edits the merge patch of an OpenShift binding, which lists its members both as subjects and as user and group names.
// It sets to null whichever live form would override the definition's.
func patchSubjects(patch map[string]any, desired, live *unstructured.Unstructured) {
	inPatch := func(field string) bool {
		_, found := patch[field]
		return found
	}
	subjects, namesSubjects := desired.Object[subjectsField]
	switch {
	case subjects != nil:
		patch[subjectsField] = subjectsToSend(desired, live)
		patch[usersField] = nil
		patch[groupsField] = nil
	case namesSubjects || inPatch(subjectsField): // The subjects are removed, so only the definition's own names remain.
		patch[subjectsField] = nil
		patch[usersField] = desired.Object[usersField]
		patch[groupsField] = desired.Object[groupsField]
	case inPatch(usersField) || inPatch(groupsField): // Without this, removing the last name would bring the subjects back.
		patch[subjectsField] = nil
	default: // The server would rebuild the subjects from the names, in another order.
		patch[usersField] = nil
		patch[groupsField] = nil
	}
}

// subjectOperations returns the operations that clear whichever form a JSON patch has left alone, the subjects or the names.
// If the patch changes both, they must agree.
func subjectOperations(patched, live *unstructured.Unstructured) (operations []map[string]any, err error) {
	changed := func(field string) bool { return !reflect.DeepEqual(patched.Object[field], live.Object[field]) }
	stale := []string{usersField, groupsField}
	if changed(usersField) || changed(groupsField) {
		if changed(subjectsField) {
			return nil, checkSubjects(patched)
		}
		stale = []string{subjectsField}
	}
	for _, field := range stale {
		operations = append(operations, map[string]any{"op": "add", "path": "/" + field, "value": nil})
	}
	return operations, nil
}
