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
	judge func(*unstructured.Unstructured) State
	// Two clauses with one subject cannot both hold if they want different values of it.
	subject, value string
	deletes        bool
	// needsPods is set if a stuck pod rules the clause out.
	needsPods bool
}

// ParseGoal returns the goal of meeting all the entries at once. They are in the syntax of kubectl wait's --for, or "ready".
// A discreet goal quotes no value of an object. No error quotes a wanted value, which may be a secret.
func ParseGoal(entries []string, discreet bool) (Goal, error) {
	var goal Goal
	for i, entry := range entries {
		next, err := parseClause(strings.TrimSpace(entry), discreet)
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

func (c clause) contradicts(other clause) bool {
	return c.deletes != other.deletes || c.subject == other.subject && c.value != "" && other.value != "" && c.value != other.value
}

func parseClause(entry string, discreet bool) (clause, error) {
	switch word, rest, hasRest := strings.Cut(entry, "="); {
	case strings.EqualFold(entry, "delete"):
		return clause{deletes: true}, nil
	case strings.EqualFold(entry, "create"):
		return clause{judge: func(*unstructured.Unstructured) State { return state(Met, "exists") }}, nil
	case strings.EqualFold(entry, "ready"):
		return clause{judge: judgeAnyKind, needsPods: true}, nil
	case word == "condition" && hasRest:
		return parseCondition(rest)
	case word == "jsonpath" && hasRest:
		return parsePath(rest, discreet)
	default:
		return clause{}, fmt.Errorf("%q is not one of ready, create, delete, condition=TYPE[=STATUS] and jsonpath={PATH}[=VALUE]", word)
	}
}

func parseCondition(text string) (clause, error) {
	name, status, hasStatus := strings.Cut(text, "=")
	if name == "" || hasStatus && status == "" {
		return clause{}, errors.New("a condition is written as condition=Available or condition=Available=False")
	}
	if !hasStatus || strings.EqualFold(status, isTrue) {
		status = isTrue
	}
	// kubectl ignores the type's case. These are the types whose spelling Condition acts on.
	for _, known := range []string{"Complete", "Failed", "FailureTarget", "SuccessCriteriaMet", "Ready", "ContainersReady"} {
		if strings.EqualFold(name, known) {
			name = known
		}
	}
	judge := func(object *unstructured.Unstructured) State {
		wanted := Condition{Type: name, Status: status}
		for _, have := range conditions(object) {
			if strings.EqualFold(have.Type, name) {
				wanted.Type = have.Type
				break
			}
		}
		return wanted.judge(object)
	}
	return clause{
		judge: judge, subject: strings.ToLower(name), value: strings.ToLower(status),
		needsPods: Condition{Type: name, Status: status}.needsPods(),
	}, nil
}

// judgeClauses gives the first clause that has failed, or else the first that is pending.
func judgeClauses(clauses []clause, object *unstructured.Unstructured) State {
	all := State{Phase: Met}
	for _, c := range clauses {
		switch judged := c.judge(object); {
		case judged.Phase == Failed:
			return judged
		case all.Phase == Met:
			judged.assumed = judged.Phase == Met && (judged.assumed || all.assumed)
			all = judged
		}
	}
	return all
}
