package plan

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Outputs are the files that a plan is written to. An empty path means that the file is not wanted.
type Outputs struct {
	JSON     string
	Markdown string
}

// Start checks that the files can be written, and marks them as incomplete. Whatever then ends the run, no earlier plan is left in them.
// arguments are those of ansible-playbook, whose files must not be overwritten.
func (o Outputs) Start(arguments []string) error {
	var unfinished Report
	unfinished.Fail("The plan has not finished.")
	var problems []error
	usable := o
	for _, path := range []*string{&usable.JSON, &usable.Markdown} {
		if err := checkOutput(*path, arguments); err != nil {
			problems = append(problems, err)
			*path = ""
		}
	}
	problems = append(problems, usable.Write(unfinished))
	if sameFile(usable.JSON, usable.Markdown) {
		problems = append(problems, fmt.Errorf("--json and --markdown both name %s; give each a file of its own", o.JSON))
	}
	return errors.Join(problems...)
}

// Write writes the report to each file, even if the other cannot be written.
func (o Outputs) Write(report Report) error {
	return errors.Join(writeOutput(o.JSON, report.JSON), writeOutput(o.Markdown, report.Markdown))
}

// checkOutput returns an error if path is not a place for a plan. `--json site.yml` is an easy mistake, since other commands' --json
// takes no value.
func checkOutput(path string, arguments []string) error {
	isArgument := slices.ContainsFunc(arguments, func(argument string) bool { return sameFile(path, strings.TrimPrefix(argument, "@")) })
	if isArgument || slices.Contains([]string{".yml", ".yaml"}, filepath.Ext(path)) {
		return fmt.Errorf("%s looks like an input of the playbook, and is not overwritten; name a file such as plan.json or plan.md", path)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write the plan to %s, which is a directory, a pipe or a device; name a regular file", path)
	}
	return nil
}

// sameFile reports whether two paths lead to one existing file.
func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// writeOutput writes a file in place, since a CI system may have mounted it, or made it in a directory that is read-only.
func writeOutput(path string, render func() []byte) error {
	if path == "" {
		return nil
	}
	if err := os.WriteFile(path, render(), 0o644); err != nil {
		return fmt.Errorf("cannot write the plan: %w; check that the directory exists and can be written", err)
	}
	return nil
}
