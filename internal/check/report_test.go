package check

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var sampleReport = Report{
	Findings:       []Finding{{File: "a.yml", Line: 3, Level: Fails, Rule: "ftp", Message: "No.", Remedy: "Fix it."}},
	Tasks:          2,
	Unchecked:      1,
	UncheckedTasks: []Task{{File: "b.yml", Line: 7}},
}

func TestReportText(t *testing.T) {
	want := `a.yml:3: fails: No. Fix it.
b.yml:7: unjudged: (no name)
1 of the tasks could not be checked in full, because of their Jinja or a custom kind.
Tasks for kubeplay: 2. Failures: 1. Differences: 0. No longer needed: 0.
`
	if diff := cmp.Diff(want, sampleReport.Text()); diff != "" {
		t.Errorf("text (-want +got):\n%s", diff)
	}
}

// Scripts depend on these keys.
func TestReportJSONKeys(t *testing.T) {
	want := `{"ok":false,"findings":[{"file":"a.yml","line":3,"level":"fails","rule":"ftp","message":"No.","remedy":"Fix it."}],` +
		`"tasks":2,"unjudged":1,"unjudged_tasks":[{"file":"b.yml","line":7,"name":""}]}`
	if got, err := json.Marshal(sampleReport); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
