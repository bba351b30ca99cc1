package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kubeplay/tests/rig/testenv"
)

// generalDifferences lists the documented differences that show in any task: a
// pattern for the whole path in the result, and its row.
var generalDifferences = []struct{ path, row string }{
	{`invocation`, "invocation"},
	{`(changes|unknown)(\[\d+\].*)?`, "changes"},
	{`(.*\.)?diff\.(before_header|after_header|prepared)`, "diff-objects"},
	{`warnings|deprecations|result\.results\[\d+\]\.warnings\[\d+\]`, "warnings"},
	{`(.*\.)?hint|exception|failed_when_suppressed_exception`, "messages"},
}

// isGeneral reports whether a path in a result is one of generalDifferences.
func isGeneral(path string) bool {
	for _, known := range generalDifferences {
		if regexp.MustCompile(`^(` + known.path + `)$`).MatchString(path) {
			return true
		}
	}
	return false
}

// rows returns the rows that a task's tags name.
func (r record) rows() (ids []string) {
	for _, tag := range r.Tags {
		if id, found := strings.CutPrefix(tag, "differs:"); found {
			ids = append(ids, id)
		}
	}
	return ids
}

// rowIDs are the ids in docs/differences.md.
type rowIDs []string

// readRows returns the IDs of the rows of docs/differences.md. It fails if generalDifferences names a row that the page lacks.
func readRows() (rowIDs, error) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "differences.md"))
	if err != nil {
		return nil, err
	}
	var rows rowIDs
	for _, match := range regexp.MustCompile(`(?m)^\| *<a id="([^"]+)">`).FindAllSubmatch(page, -1) {
		rows = append(rows, string(match[1]))
	}
	for _, known := range generalDifferences {
		if err := rows.check(known.row); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// check returns an error for the first ID that is not a row.
func (rows rowIDs) check(ids ...string) error {
	for _, id := range ids {
		if !slices.Contains(rows, id) {
			return fmt.Errorf("docs/differences.md has no row that starts with <a id=%q>", id)
		}
	}
	return nil
}
