package ready

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// WithAnyOf returns the goal from ParseGoal with one more demand: to meet any one of the entries.
func (g Goal) WithAnyOf(entries []string, discreet bool) (Goal, error) {
	if len(entries) == 0 {
		return g, nil
	}
	var alternatives []clause
	deletes := false
	for i, entry := range entries {
		next, err := parseClause(strings.TrimSpace(entry), discreet)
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
		judge:     func(object *unstructured.Unstructured) State { return judgeAny(alternatives, deletes, object) },
		needsPods: !deletes && !slices.ContainsFunc(alternatives, func(c clause) bool { return !c.needsPods }),
	})
	return g, nil
}

// judgeAny fails only when every alternative has. A verdict that is only assumed gives way to a sure one.
func judgeAny(alternatives []clause, orGone bool, object *unstructured.Unstructured) State {
	verdict := State{Phase: Failed}
	summaries := []string(nil)
	if orGone {
		verdict.Phase = Pending
	}
	for _, c := range alternatives {
		judged := c.judge(object)
		switch {
		case judged.Phase == Met && !judged.assumed:
			return judged
		case judged.Phase == Met:
			verdict = judged
		case judged.Phase != Failed && verdict.Phase == Failed:
			verdict.Phase = Pending
		}
		if !slices.Contains(summaries, judged.Summary) {
			summaries = append(summaries, judged.Summary)
		}
	}
	if verdict.Phase != Met {
		verdict.Summary = strings.Join(summaries, "; ")
	}
	return verdict
}
