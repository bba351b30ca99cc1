// Package plan turns what the callback kubeplay.core.summary reports of a --check run into JSON and Markdown.
package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// jsonFormat is raised when a key of the JSON is removed or changes its meaning.
const jsonFormat = 1

// ErrNoReport is returned when the callback has written nothing.
var ErrNoReport = errors.New("the callback " + Callback + " gave no report")

// Report is the outcome of a plan. plugins/plugin_utils/summary_events.py writes it.
type Report struct {
	// Changes are sorted by cluster, and then with deletions first.
	Changes  []Change `json:"changes"`
	Hidden   []Hidden `json:"hidden"`
	Unknown  []Note   `json:"unknown"`
	Failures []Note   `json:"failures"`
	// OtherChanges counts the tasks that reported a change, but none to an object of a cluster.
	OtherChanges    int `json:"other_changes"`
	IgnoredFailures int `json:"ignored_failures"`
}

// Change is what one task would do to one object.
type Change struct {
	Cluster    string `json:"cluster"`
	Server     string `json:"server"`
	Host       string `json:"host"`
	Task       string `json:"task"`
	Action     string `json:"action"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	// Done is set if the task has `check_mode: false`, and so has really made the change.
	Done bool   `json:"done"`
	Diff string `json:"diff,omitempty"`
}

// Hidden is the number of changes of a task with no_log.
type Hidden struct {
	Host  string `json:"host"`
	Task  string `json:"task"`
	Count int    `json:"count"`
	Done  bool   `json:"done"`
}

// Note is a sentence about a task. If it is about the whole run, Host and Task are empty.
type Note struct {
	Host   string `json:"host"`
	Task   string `json:"task"`
	Reason string `json:"reason"`
}

// Read returns the report that the callback has written to a file.
func Read(path string) (Report, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Report{}, ErrNoReport
	}
	if err != nil {
		return Report{}, err
	}
	var report Report
	if err := json.Unmarshal(data, &report); err != nil {
		return Report{}, fmt.Errorf("the report of the callback %s is cut short: %w; check TMPDIR for free space", Callback, err)
	}
	return report, nil
}

// Fail marks the report as incomplete, for a reason that concerns the whole run.
func (r *Report) Fail(reason string) { r.Failures = append(r.Failures, Note{Reason: reason}) }

// ExitCode returns 1 after a failure, or else 2 if there are changes, or else 0.
func (r *Report) ExitCode() int {
	switch {
	case len(r.Failures) > 0:
		return 1
	case len(r.Changes) > 0 || len(r.Hidden) > 0:
		return 2
	}
	return 0
}

// JSON returns the report as docs/ci.md describes it: with no diffs, and with no list that is null.
func (r *Report) JSON() []byte {
	public := *r
	public.Changes = orEmpty(slices.Clone(r.Changes))
	for i := range public.Changes {
		public.Changes[i].Diff = ""
	}
	public.Hidden = orEmpty(r.Hidden)
	public.Unknown = orEmpty(r.Unknown)
	public.Failures = orEmpty(r.Failures)
	document := struct {
		Format   int  `json:"format"`
		Complete bool `json:"complete"`
		Report
	}{jsonFormat, len(r.Failures) == 0, public}
	data, _ := json.MarshalIndent(document, "", "  ") // It cannot fail, since there are only strings, numbers and booleans.
	return append(data, '\n')
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
