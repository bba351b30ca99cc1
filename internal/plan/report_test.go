package plan

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExitCode(t *testing.T) {
	drift := []Change{change("drift", "web", "")}
	for name, c := range map[string]struct {
		report Report
		want   int
	}{
		"nothing":                {Report{}, 0},
		"only what is not known": {Report{Unknown: []Note{{}}, OtherChanges: 1, IgnoredFailures: 1}, 0},
		"drift":                  {Report{Changes: drift}, 2},
		"no_log":                 {Report{Hidden: []Hidden{{Count: 1}}}, 2},
		"a failure with changes": {Report{Changes: drift, Failures: []Note{{}}}, 1},
	} {
		if got := c.report.ExitCode(); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestJSON(t *testing.T) {
	report := Report{Changes: []Change{change("delete", "old", "-x")}}
	want := `{"format":1,"complete":true,"changes":[{"cluster":"prod","server":"","host":"localhost","task":"Apply","action":"delete",` +
		`"apiVersion":"","kind":"Pod","namespace":"shop","name":"old","done":false}],` +
		`"hidden":[],"unknown":[],"failures":[],"other_changes":0,"ignored_failures":0}`
	if got := strings.Join(strings.Fields(string(report.JSON())), ""); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if report.Changes[0].Diff == "" {
		t.Error("the report has lost its diff")
	}
	wantText(t, string(new(Report).JSON()), `"changes": []`)
}

func TestReadRejectsMissingAndPartialReports(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.json")
	if _, err := Read(path); !errors.Is(err, ErrNoReport) {
		t.Errorf("a missing report gave %v", err)
	}
	if err := os.WriteFile(path, []byte(`{"changes": [`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); err == nil {
		t.Error("a partial report was accepted")
	}
}
