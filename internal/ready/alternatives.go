package ready

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// WithAnyOf adds a requirement to a goal from ParseGoal: at least one of the entries must be met. The entries and hideValues
// are as for ParseGoal.
func (g Goal) WithAnyOf(entries []string, hideValues bool) (Goal, error) {
	if len(entries) == 0 {
		return g, nil
	}
	var alternatives []clause
	deletes := false
	for i, entry := range entries {
		next, err := parseClause(strings.TrimSpace(entry), hideValues)
		if err != nil {
			return g, fmt.Errorf("entry %d: %w", i+1, err)
		}
		deletes = deletes || next.deletes
		if !next.deletes {
			alternatives = append(alternatives, next)
		}
	}
	switch {
	case g.Absent || deletes && g.Explicit():
		return g, errors.New("an object that is deleted meets nothing else, so with delete give only one list")
	case len(alternatives) == 0:
		return Goal{Absent: true, clauses: []clause{{deletes: true}}}, nil
	}
	g.orGone = deletes
	g.clauses = append(slices.Clone(g.clauses), clause{
		evaluate:  func(object *unstructured.Unstructured) State { return evaluateAny(alternatives, deletes, object) },
		needsPods: !deletes && !slices.ContainsFunc(alternatives, func(c clause) bool { return !c.needsPods }),
	})
	return g, nil
}

// evaluateAny returns the state of an object against alternatives. It is Met if any of them is, and Failed only if all have
// failed and deletion (orGone) is not an alternative. A definite Met is preferred to an assumed one.
func evaluateAny(alternatives []clause, orGone bool, object *unstructured.Unstructured) State {
	combined := State{Phase: Failed}
	var summaries []string
	if orGone {
		combined.Phase = Pending
	}
	for _, c := range alternatives {
		result := c.evaluate(object)
		switch {
		case result.Phase == Met && !result.assumed:
			return result
		case result.Phase == Met:
			combined = result
		case result.Phase != Failed && combined.Phase == Failed:
			combined.Phase = Pending
		}
		if !slices.Contains(summaries, result.Summary) {
			summaries = append(summaries, result.Summary)
		}
	}
	if combined.Phase != Met {
		combined.Summary = strings.Join(summaries, "; ")
	}
	return combined
}
