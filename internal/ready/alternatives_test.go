package ready

import (
	"testing"
)

func TestWithAnyOf(t *testing.T) {
	anyOf := func(entries ...string) Goal {
		goal, err := Goal{}.WithAnyOf(entries, false)
		if err != nil {
			t.Fatal(err)
		}
		return goal
	}
	runEvaluateCases(t, []evaluateCase{
		{"one is met", failedJob, anyOf("condition=Complete", "condition=Failed"), Met, "Failed is True"},
		{"one may still be met", failedJob, anyOf("condition=Complete", "jsonpath={.status.x}"), Pending, "finds nothing"},
		{"all have failed", failedJob, anyOf("condition=Complete", "ready"), Failed, "BackoffLimitExceeded"},
		{"it may still be deleted", failedJob, anyOf("condition=Complete", "delete"), Pending, ""},
	})
	if got := anyOf("ready", "delete").Evaluate(nil); got.Phase != Met {
		t.Errorf("a deleted object is %+v", got)
	}
	if _, err := goalOf(t, "ready").WithAnyOf([]string{"delete"}, false); err == nil {
		t.Error("delete was combined with another list")
	}
}
