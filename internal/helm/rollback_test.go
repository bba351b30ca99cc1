package helm

import "testing"

func TestPlanRollback(t *testing.T) {
	for _, test := range []struct {
		name, statuses       string
		revision, wantTarget int
		wantNeeded           bool
		wantErr              string
	}{
		{name: "previous revision", statuses: "superseded superseded deployed", wantTarget: 2, wantNeeded: true},
		{name: "other content", statuses: "superseded superseded deployed", revision: 1, wantTarget: 1, wantNeeded: true},
		{name: "same content", statuses: "superseded superseded deployed", revision: 2, wantTarget: 2},
		{name: "same content, but failed", statuses: "superseded deployed failed", revision: 2, wantTarget: 2, wantNeeded: true},
		{name: "no previous revision", statuses: "deployed", wantErr: "no revision just before 1"},
		{name: "unknown revision", statuses: "superseded deployed", revision: 7, wantErr: "one of 1 (superseded), 2 (deployed)"},
		{name: "no release", wantErr: "release: not found"},
	} {
		t.Run(test.name, func(t *testing.T) {
			history := historyOf(test.statuses)
			if len(history) > 0 {
				history[0].Manifest = "only the first revision differs"
			}
			plan, err := sessionWith(t, history...).PlanRollback("web", test.revision)
			checkError(t, err, test.wantErr)
			if err == nil && (plan.Target.Version != test.wantTarget || plan.Needed != test.wantNeeded) {
				t.Errorf("got the target %d, needed %t", plan.Target.Version, plan.Needed)
			}
		})
	}
}
