package ready

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// clause is one entry of a list in the syntax of kubectl wait's --for.
type clause struct {
	evaluate func(*unstructured.Unstructured) State
	// subject is the condition type or JSONPath that the clause tests, and value is what it must be, if the clause says.
	subject, value string
	// deletes is set for the entry "delete", which has no evaluate function.
	deletes bool
	// needsPods is set if the clause cannot be met while a pod is stuck.
	needsPods bool
}

// ParseGoal returns the goal of meeting all the entries at once. An entry is "ready", or is in the syntax of kubectl wait's
// --for. With hideValues, the goal's summaries quote no value that a JSONPath finds. No error quotes an expected value, which
// may be a secret.
func ParseGoal(entries []string, hideValues bool) (Goal, error) {
	var goal Goal
	for i, entry := range entries {
		next, err := parseClause(strings.TrimSpace(entry), hideValues)
		if err != nil {
			return Goal{}, fmt.Errorf("entry %d: %w", i+1, err)
		}
		if earlier := slices.IndexFunc(goal.clauses, next.contradicts); earlier >= 0 {
			return Goal{}, fmt.Errorf("entries %d and %d can never hold at once; wait for them in two tasks", earlier+1, i+1)
		}
		goal.clauses = append(goal.clauses, next)
		goal.Absent = next.deletes
	}
	return goal, nil
}

// contradicts reports whether two clauses can never hold at once.
func (c clause) contradicts(other clause) bool {
	valuesDiffer := c.value != "" && other.value != "" && c.value != other.value
	return c.deletes != other.deletes || (c.subject == other.subject && valuesDiffer)
}

// parseClause parses one entry: ready, create, delete, a condition or a JSONPath.
func parseClause(entry string, hideValues bool) (clause, error) {
	word, rest, hasRest := strings.Cut(entry, "=")
	switch {
	case strings.EqualFold(entry, "delete"):
		return clause{deletes: true}, nil
	case strings.EqualFold(entry, "create"):
		return clause{evaluate: func(*unstructured.Unstructured) State { return newState(Met, "exists") }}, nil
	case strings.EqualFold(entry, "ready"):
		return clause{evaluate: evaluateAnyKind, needsPods: true}, nil
	case word == "condition" && hasRest:
		return parseCondition(rest)
	case word == "jsonpath" && hasRest:
		return parseJSONPath(rest, hideValues)
	default:
		return clause{}, fmt.Errorf("%q is not one of ready, create, delete, condition=TYPE[=STATUS] and jsonpath={PATH}[=VALUE]", word)
	}
}

// parseCondition parses the TYPE[=STATUS] that follows "condition=". As in kubectl, case does not matter.
func parseCondition(text string) (clause, error) {
	name, status, hasStatus := strings.Cut(text, "=")
	if name == "" || (hasStatus && status == "") {
		return clause{}, errors.New("a condition is written as condition=Available or condition=Available=False")
	}
	if !hasStatus || strings.EqualFold(status, isTrue) {
		status = isTrue
	}
	// Condition treats these types specially, and compares them by their exact spelling.
	for _, known := range []string{"Complete", "Failed", "FailureTarget", "SuccessCriteriaMet", "Ready", "ContainersReady"} {
		if strings.EqualFold(name, known) {
			name = known
		}
	}
	evaluate := func(object *unstructured.Unstructured) State {
		want := Condition{Type: name, Status: status}
		for _, have := range conditions(object) {
			if strings.EqualFold(have.Type, name) {
				want.Type = have.Type
				break
			}
		}
		return want.evaluate(object)
	}
	return clause{
		evaluate:  evaluate,
		subject:   strings.ToLower(name),
		value:     strings.ToLower(status),
		needsPods: Condition{Type: name, Status: status}.needsPods(),
	}, nil
}

// evaluateAll returns the state of the first clause that has failed, or else of the first that is pending. If all are met, the
// result is assumed if any of them is.
func evaluateAll(clauses []clause, object *unstructured.Unstructured) State {
	all := State{Phase: Met}
	for _, c := range clauses {
		switch result := c.evaluate(object); {
		case result.Phase == Failed:
			return result
		case all.Phase == Met:
			result.assumed = result.Phase == Met && (result.assumed || all.assumed)
			all = result
		}
	}
	return all
}
