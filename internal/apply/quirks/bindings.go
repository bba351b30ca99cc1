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

func (g grantees) equal(other grantees) bool {
	return g.users.Equal(other.users) && g.groups.Equal(other.groups)
}

func granteesByNames(binding *unstructured.Unstructured) grantees {
	users, _, _ := unstructured.NestedStringSlice(binding.Object, usersField)
	groups, _, _ := unstructured.NestedStringSlice(binding.Object, groupsField)
	return grantees{sets.New(users...), sets.New(groups...)}
}

// granteesBySubjects is not ok for malformed subjects, which are left to the server to reject.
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

func hasNames(binding *unstructured.Unstructured) bool {
	return binding.Object[usersField] != nil || binding.Object[groupsField] != nil
}

func checkSubjects(wanted *unstructured.Unstructured) error {
	if wanted.Object[subjectsField] == nil || !hasNames(wanted) {
		return nil
	}
	bySubjects, ok := granteesBySubjects(wanted)
	if !ok || !bySubjects.equal(granteesByNames(wanted)) {
		return ErrSubjectsIgnored
	}
	return nil
}

// subjectsToSend returns the definition's subjects, or the live ones if they bind the same users and groups.
// Other tools' updates reorder the subjects and fill in namespaces, which is nothing to undo.
func subjectsToSend(wanted, live *unstructured.Unstructured) any {
	source := wanted
	bySubjects, ok := granteesBySubjects(wanted)
	if ok && bySubjects.equal(granteesByNames(live)) {
		source = live
	}
	return runtime.DeepCopyJSONValue(source.Object[subjectsField])
}

func keepSubjects(object, live *unstructured.Unstructured) {
	if object.Object[subjectsField] != nil {
		object.Object[subjectsField] = subjectsToSend(object, live)
		delete(object.Object, usersField)
		delete(object.Object, groupsField)
	}
}

// patchSubjects clears the live fields that would win over those of the definition.
func patchSubjects(patch map[string]any, wanted, live *unstructured.Unstructured) {
	inPatch := func(field string) bool {
		_, found := patch[field]
		return found
	}
	subjects, namesSubjects := wanted.Object[subjectsField]
	switch {
	case subjects != nil:
		patch[subjectsField] = subjectsToSend(wanted, live)
		patch[usersField] = nil
		patch[groupsField] = nil
	case namesSubjects || inPatch(subjectsField): // The subjects are removed, so only the definition's own names remain.
		patch[subjectsField] = nil
		patch[usersField] = wanted.Object[usersField]
		patch[groupsField] = wanted.Object[groupsField]
	case inPatch(usersField) || inPatch(groupsField): // Without this, removing the last name would bring the subjects back.
		patch[subjectsField] = nil
	default: // The server would rebuild the subjects from the names, in another order.
		patch[usersField] = nil
		patch[groupsField] = nil
	}
}

// subjectOperations clears whichever of the two forms a JSON patch has left alone.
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
