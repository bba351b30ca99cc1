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

func (c Condition) wanted() string { return cmp.Or(c.Status, isTrue) }

func (c Condition) needsPods() bool { return c.wanted() == isTrue && !strings.Contains(c.Type, "Fail") }

func (c Condition) judge(object *unstructured.Unstructured) State {
	judged := c.match(object)
	if judged.Phase == Met || c.wanted() != isTrue {
		return judged
	}
	// What has ended will not change again.
	switch kind := kindOf(object); {
	case kind == jobKind && (c.Type == "Complete" || c.Type == "Failed" || c.Type == "SuccessCriteriaMet"):
		if end := judgeJob(object); end.Phase != Pending {
			return state(Failed, "%s, so %s", end.Summary, judged.Summary)
		}
	case kind == podKind && (c.Type == "Ready" || c.Type == "ContainersReady"):
		if end, ended := podEnd(object); ended {
			return state(Failed, "%s, so %s", end.Summary, judged.Summary)
		}
	}
	return judged
}

func (c Condition) match(object *unstructured.Unstructured) State {
	judged := state(Pending, "it has no condition %s", c.Type)
	var others []string
	all := conditions(object)
	for _, have := range all {
		switch {
		case have.Type != c.Type:
			others = append(others, have.Type)
		case !have.is(c.wanted()):
			judged = state(Pending, "%s is %s%s, not %s", c.Type, have.Status, have.why(), c.wanted())
		case c.Reason != "" && have.Reason != c.Reason:
			judged = state(Pending, "%s has the reason %q, not %q", c.Type, have.Reason, c.Reason)
		case have.generation != 0 && have.generation < object.GetGeneration():
			judged = state(Pending, "%s dates from generation %d, and the object is at %d", c.Type, have.generation, object.GetGeneration())
		default:
			return state(Met, "%s is %s", c.Type, have.Status)
		}
	}
	if len(others) > 0 && len(others) == len(all) {
		judged.Summary += " (it has " + strings.Join(others, ", ") + ")"
	}
	return judged
}

// reported is a condition as an object has it.
type reported struct {
	Condition
	message string
	// generation is the one that the condition describes, or 0 if its controller doesn't say.
	generation int64
}

// is ignores case, since some custom resources write their status as a boolean.
func (r reported) is(status string) bool { return strings.EqualFold(r.Status, status) }

func (r reported) why() string {
	if words := joinNonEmpty(": ", r.Reason, r.message); words != "" {
		return " (" + words + ")"
	}
	return ""
}

func conditions(object *unstructured.Unstructured) []reported {
	entries, _ := field(object.Object, "status", "conditions").([]any)
	var all []reported
	for _, entry := range entries {
		if fields, ok := entry.(map[string]any); ok {
			all = append(all, reported{
				Condition:  Condition{Type: text(fields, "type"), Status: text(fields, "status"), Reason: text(fields, "reason")},
				message:    text(fields, "message"),
				generation: cmp.Or(number(fields, "observedGeneration"), number(object.Object, "status", "observedGeneration")),
			})
		}
	}
	return all
}

// condition returns the zero value if the object has none of that type.
func condition(object *unstructured.Unstructured, conditionType string) reported {
	for _, have := range conditions(object) {
		if have.Type == conditionType {
			return have
		}
	}
	return reported{}
}

func field(fields map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	return value
}

func number(fields map[string]any, path ...string) int64 {
	value, _ := field(fields, path...).(int64)
	return value
}

func text(fields map[string]any, path ...string) string {
	if value := field(fields, path...); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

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
