package check

import (
	"cmp"
	"fmt"
	"strings"

	"kubeplay/internal/base/notice"
)

// Level says what a finding means for a switch to kubeplay.
type Level string

// Only Fails fails the report.
const (
	Fails    Level = "fails"
	Differs  Level = "differs"
	Unneeded Level = "unneeded"
	Unread   Level = "unread"
)

// Report is what a check found. Its JSON keys stay as they are in every release.
type Report struct {
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
	// Tasks counts the tasks that would run on kubeplay.
	Tasks int `json:"tasks"`
	// Unchecked counts those of them where Jinja or a custom kind hides whether a rule matches.
	Unchecked int `json:"unjudged"`
	// UncheckedTasks lists those, unless the caller has removed them for a short report.
	UncheckedTasks []Task `json:"unjudged_tasks,omitempty"`
}

// Task is where a task starts, and its name if it has one.
type Task struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Name string `json:"name"`
}

// Finding is one difference, at the line where its task starts.
type Finding struct {
	File  string `json:"file"`
	Line  int    `json:"line"`
	Level Level  `json:"level"`
	// Rule is the id of a row in docs/differences.md.
	Rule    string `json:"rule"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
}

// Text returns the report for a terminal.
func (r Report) Text() string {
	var text strings.Builder
	counts := map[Level]int{}
	for _, f := range r.Findings {
		counts[f.Level]++
		text.WriteString(notice.Printable(fmt.Sprintf("%s:%d: %s: %s %s", f.File, f.Line, f.Level, f.Message, f.Remedy)) + "\n")
	}
	for _, task := range r.UncheckedTasks {
		line := fmt.Sprintf("%s:%d: unjudged: %s", task.File, task.Line, cmp.Or(task.Name, "(no name)"))
		text.WriteString(notice.Printable(line) + "\n")
	}
	if r.Unchecked > 0 {
		hint := ""
		if r.UncheckedTasks == nil {
			hint = " -v lists them."
		}
		fmt.Fprintf(&text, "%d of the tasks could not be checked in full, because of their Jinja or a custom kind.%s\n", r.Unchecked, hint)
	}
	fmt.Fprintf(&text, "Tasks for kubeplay: %d. Failures: %d. Differences: %d. No longer needed: %d.\n",
		r.Tasks, counts[Fails], counts[Differs], counts[Unneeded])
	return text.String()
}
