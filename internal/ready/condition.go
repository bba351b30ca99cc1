package ready

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	isTrue  = "True"
	isFalse = "False"
)

// Condition is an entry of status.conditions to wait for. An empty Status means True, and an empty Reason any.
type Condition struct{ Type, Status, Reason string }

// wantedStatus returns the status to wait for, with its default.
func (c Condition) wantedStatus() string { return cmp.Or(c.Status, isTrue) }

// needsPods reports whether a stuck pod keeps the condition from being met. That is not so for a condition that describes a
// failure.
func (c Condition) needsPods() bool {
	return c.wantedStatus() == isTrue && !strings.Contains(c.Type, "Fail")
}

// evaluate is match, except that it fails at once if a Job or a pod has ended and so can no longer meet the condition.
func (c Condition) evaluate(object *unstructured.Unstructured) State {
	result := c.match(object)
	if result.Phase == Met || c.wantedStatus() != isTrue {
		return result
	}
	// What has ended will not change again.
	switch kind := kindOf(object); {
	case kind == jobKind && (c.Type == "Complete" || c.Type == "Failed" || c.Type == "SuccessCriteriaMet"):
		if end := evaluateJob(object); end.Phase != Pending {
			return newState(Failed, "%s, so %s", end.Summary, result.Summary)
		}
	case kind == podKind && (c.Type == "Ready" || c.Type == "ContainersReady"):
		if end, ended := podEnd(object); ended {
			return newState(Failed, "%s, so %s", end.Summary, result.Summary)
		}
	}
	return result
}

// match returns Met if the object has the condition for its current generation, and otherwise Pending with the reason.
func (c Condition) match(object *unstructured.Unstructured) State {
	result := newState(Pending, "it has no condition %s", c.Type)
	var others []string
	all := conditions(object)
	for _, have := range all {
		switch {
		case have.Type != c.Type:
			others = append(others, have.Type)
		case !have.hasStatus(c.wantedStatus()):
			result = newState(Pending, "%s is %s%s, not %s", c.Type, have.Status, have.detail(), c.wantedStatus())
		case c.Reason != "" && have.Reason != c.Reason:
			result = newState(Pending, "%s has the reason %q, not %q", c.Type, have.Reason, c.Reason)
		case have.generation != 0 && have.generation < object.GetGeneration():
			result = newState(Pending, "%s dates from generation %d, and the object is at %d",
				c.Type, have.generation, object.GetGeneration())
		default:
			return newState(Met, "%s is %s", c.Type, have.Status)
		}
	}
	if len(others) > 0 && len(others) == len(all) {
		result.Summary += " (it has " + strings.Join(others, ", ") + ")"
	}
	return result
}

// liveCondition is an entry of an object's status.conditions.
type liveCondition struct {
	Condition
	message string
	// generation is the one that the condition describes, or 0 if its controller doesn't say.
	generation int64
}

// hasStatus compares the condition's status. It ignores case, since some custom resources write their status as a boolean.
func (r liveCondition) hasStatus(status string) bool { return strings.EqualFold(r.Status, status) }

// detail returns " (reason: message)" to append to a summary, or "" if the condition has neither.
func (r liveCondition) detail() string {
	if detail := joinNonEmpty(": ", r.Reason, r.message); detail != "" {
		return " (" + detail + ")"
	}
	return ""
}

// conditions returns the entries of status.conditions. One with no observedGeneration takes that of the status.
func conditions(object *unstructured.Unstructured) []liveCondition {
	entries, _ := field(object.Object, "status", "conditions").([]any)
	var all []liveCondition
	for _, entry := range entries {
		if fields, ok := entry.(map[string]any); ok {
			all = append(all, liveCondition{
				Condition:  Condition{Type: text(fields, "type"), Status: text(fields, "status"), Reason: text(fields, "reason")},
				message:    text(fields, "message"),
				generation: cmp.Or(number(fields, "observedGeneration"), number(object.Object, "status", "observedGeneration")),
			})
		}
	}
	return all
}

// findCondition returns the object's condition of a type, or the zero value if it has none.
func findCondition(object *unstructured.Unstructured, conditionType string) liveCondition {
	for _, have := range conditions(object) {
		if have.Type == conditionType {
			return have
		}
	}
	return liveCondition{}
}

// field returns the value at a path, or nil.
func field(fields map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	return value
}

// number returns the integer at a path, or 0.
func number(fields map[string]any, path ...string) int64 {
	value, _ := field(fields, path...).(int64)
	return value
}

// text formats the value at a path, whatever its type. It returns "" if there is none.
func text(fields map[string]any, path ...string) string {
	if value := field(fields, path...); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

// joinNonEmpty trims the parts, and joins those that are not empty.
func joinNonEmpty(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		part = strings.TrimSpace(part)
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}
