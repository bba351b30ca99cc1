package doctor

import (
	"fmt"
	"strings"

	"kubeplay/internal/base/notice"
)

// Status is how a check ended.
type Status string

// Only a Problem fails the report.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Problem Status = "problem"
	Skipped Status = "skipped"
)

// Report is what the doctor found. Its JSON keys, and the names of its checks, stay as they are in every release.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

// Check is the outcome of one check. Value is what it found, such as a path, and Remedy says how to fix a warning or a problem.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Value  string `json:"value"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy"`
}

// note adds a line to the detail.
func (c *Check) note(format string, args ...any) {
	c.Detail = strings.TrimSpace(c.Detail + "\n" + fmt.Sprintf(format, args...))
}

// pass marks the check as OK, with the value that it found.
func (c *Check) pass(value string) {
	c.Status = OK
	c.Value = value
}

// fail marks the check as a problem, and replaces any earlier remedy.
func (c *Check) fail(detail, remedy string) {
	c.Status = Problem
	c.Remedy = remedy
	c.note("%s", detail)
}

// warn adds a warning. A check that is already a problem keeps its status and remedy.
func (c *Check) warn(detail, remedy string) {
	if c.Status != Problem {
		c.Status = Warning
		c.Remedy = strings.TrimSpace(c.Remedy + " " + remedy)
	}
	c.note("%s", detail)
}

// checklist holds checks in the order of the report. Each counts as skipped until a step fills it in.
type checklist []Check

func newChecklist(names ...string) checklist {
	list := make(checklist, len(names))
	for i, name := range names {
		list[i] = Check{Name: name, Status: Skipped}
	}
	return list
}

// get returns the check of that name, and panics if there is none.
func (l checklist) get(name string) *Check {
	for i := range l {
		if l[i].Name == name {
			return &l[i]
		}
	}
	panic("there is no check " + name)
}

// Text returns the report for a terminal.
func (r Report) Text() string {
	var text strings.Builder
	counts := map[Status]int{}
	row := func(status Status, name, line string) {
		text.WriteString(strings.TrimRight(fmt.Sprintf("%-8s %-21s %s", status, name, notice.Printable(line)), " ") + "\n")
	}
	for _, check := range r.Checks {
		counts[check.Status]++
		first, rest, _ := strings.Cut(strings.TrimSpace(check.Value+"\n"+check.Detail), "\n")
		row(check.Status, check.Name, first)
		for line := range strings.Lines(rest) {
			row("", "", line)
		}
		if check.Remedy != "" {
			row("", "", "Remedy: "+check.Remedy)
		}
	}
	fmt.Fprintf(&text, "\nProblems: %d. Warnings: %d. Skipped: %d.\n", counts[Problem], counts[Warning], counts[Skipped])
	return text.String()
}
