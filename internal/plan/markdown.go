package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
)

const (
	// maxMarkdown is the most bytes of Markdown. GitHub takes 65,536 characters in a comment, and no character is less than a byte.
	maxMarkdown = 65000
	// firstNotes is how many entries of each list come before the tables' rows that delete nothing, when not all fits.
	firstNotes = 5
)

// actions are in the order of a table.
var actions = []string{"delete", "replace", "create", "update", "drift"}

// page is the part of the Markdown that comes before the diffs.
type page struct {
	report *Report
	// changes are those of all clusters, with deletions first.
	changes []Change
	hidden  []Note
	// shown says how many entries of each list are on the page.
	shown struct{ changes, hidden, unknown, failures int }
}

// Markdown returns the report for a pull request: a table for each cluster, the counts, and each diff folded.
// If that is more than maxMarkdown, it keeps deletions before other rows and rows before diffs, and says what it left out.
func (r *Report) Markdown() []byte {
	p := &page{report: r, changes: slices.Clone(r.Changes)}
	slices.SortStableFunc(p.changes, func(a, b Change) int {
		return cmp.Compare(slices.Index(actions, a.Action), slices.Index(actions, b.Action))
	})
	for _, hidden := range r.Hidden {
		p.hidden = append(p.hidden, Note{hidden.Host, hidden.Task, plural(hidden.Count, "change") + doneMark(hidden.Done)})
	}
	counts := countActions(r.Changes)
	p.showUpTo(&p.shown.failures, min(1, len(r.Failures)))
	p.showUpTo(&p.shown.changes, counts["delete"]+counts["replace"])
	for _, notes := range []int{firstNotes, maxMarkdown} {
		p.showUpTo(&p.shown.failures, min(notes, len(r.Failures)))
		p.showUpTo(&p.shown.hidden, min(notes, len(p.hidden)))
		p.showUpTo(&p.shown.unknown, min(notes, len(r.Unknown)))
		p.showUpTo(&p.shown.changes, len(p.changes))
	}
	text := p.render()
	return []byte(text + foldedDiffs(p.changes, maxMarkdown-len(text)))
}

// showUpTo raises one of the numbers in p.shown as far towards wanted as the page's size allows.
func (p *page) showUpTo(shown *int, wanted int) {
	start := *shown
	fits := func(count int) bool {
		*shown = count
		return len(p.render()) <= maxMarkdown-diffsNoteSize
	}
	if wanted <= start || fits(wanted) {
		return
	}
	*shown = start + sort.Search(wanted-start, func(more int) bool { return !fits(start + more + 1) })
}

func (p *page) render() string {
	var out strings.Builder
	if len(p.report.Failures) > 0 {
		out.WriteString("## Plan: incomplete\n\n**The run failed, so there may be more changes than these.**\n")
	} else {
		out.WriteString("## Plan\n")
	}
	writeNotes(&out, "Failed", p.report.Failures, p.shown.failures)
	p.writeTables(&out)
	writeNotes(&out, "Hidden by no_log", p.hidden, p.shown.hidden)
	writeNotes(&out, "Unknown", p.report.Unknown, p.shown.unknown)
	if count := p.report.OtherChanges; count > 0 {
		fmt.Fprintf(&out, "\nNot listed: %s that reported a change.\n", plural(count, "other task"))
	}
	if count := p.report.IgnoredFailures; count > 0 {
		fmt.Fprintf(&out, "\nNot listed: %s that the play ignored or rescued.\n", plural(count, "failure"))
	}
	fmt.Fprintf(&out, "\n**%s**\n", p.total())
	return out.String()
}

// writeTables writes a table for each cluster that has a row to show. The counts below it include the rows that are left out.
func (p *page) writeTables(out *strings.Builder) {
	header := "| Action | Kind | Namespace | Name | Task |\n|---|---|---|---|---|\n"
	showHosts := slices.ContainsFunc(p.changes, func(c Change) bool { return c.Host != "localhost" })
	if showHosts {
		header = "| Action | Kind | Namespace | Name | Task | Host |\n|---|---|---|---|---|---|\n"
	}
	all := byCluster(p.changes)
	shown := byCluster(p.changes[:p.shown.changes])
	for _, cluster := range slices.Sorted(maps.Keys(shown)) {
		fmt.Fprintf(out, "\n### Cluster %s\n\n%s", code(cluster), header)
		for _, c := range shown[cluster] {
			cells := []string{c.Action + doneMark(c.Done), cell(c.Kind), cell(c.Namespace), cell(c.Name), cell(c.Task)}
			if c.Action == "delete" || c.Action == "replace" {
				cells[0] = "**" + c.Action + "**" + doneMark(c.Done)
			}
			if showHosts {
				cells = append(cells, cell(c.Host))
			}
			fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
		}
		fmt.Fprintf(out, "\n%s\n", formatCounts(countActions(all[cluster])))
	}
	if rest := p.changes[p.shown.changes:]; len(rest) > 0 {
		fmt.Fprintf(out, "\nLeft out for size: %s (%s). The run's output has all.\n",
			plural(len(rest), "row"), formatCounts(countActions(rest)))
	}
}

// total returns the sentence with the counts of all clusters.
func (p *page) total() string {
	counts := countActions(p.changes)
	for _, hidden := range p.report.Hidden {
		counts["hidden"] += hidden.Count
	}
	text := formatCounts(counts)
	if len(p.report.Failures) > 0 {
		return "Found so far: " + cmp.Or(text, "no changes") + "."
	}
	unknown := ""
	if len(p.report.Unknown) > 0 {
		unknown = fmt.Sprintf(", and %d unknown", len(p.report.Unknown))
	}
	if text == "" {
		return "No changes to any cluster" + unknown + "."
	}
	return "Total: " + text + unknown + "."
}

// writeNotes writes the first `shown` notes as a list under a title. It writes nothing if there are no notes.
func writeNotes(out *strings.Builder, title string, notes []Note, shown int) {
	if len(notes) == 0 {
		return
	}
	fmt.Fprintf(out, "\n### %s\n\n", title)
	for _, note := range notes[:shown] {
		parts := []string{code(note.Host), code(note.Task), code(note.Reason)}
		fmt.Fprintf(out, "- %s\n", strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "))
	}
	if shown < len(notes) {
		fmt.Fprintf(out, "- Left out for size: %d more.\n", len(notes)-shown)
	}
}

func byCluster(changes []Change) map[string][]Change {
	groups := map[string][]Change{}
	for _, change := range changes {
		groups[change.Cluster] = append(groups[change.Cluster], change)
	}
	return groups
}

func countActions(changes []Change) map[string]int {
	counts := map[string]int{}
	for _, change := range changes {
		counts[change.Action]++
	}
	return counts
}

// formatCounts returns a text such as "1 delete, 2 create".
func formatCounts(counts map[string]int) string {
	var parts []string
	for _, action := range slices.Concat(actions, []string{"hidden"}) {
		if counts[action] > 0 {
			parts = append(parts, fmt.Sprint(counts[action], " ", action))
		}
	}
	return strings.Join(parts, ", ")
}

func doneMark(done bool) string {
	if done {
		return " (already done)"
	}
	return ""
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(count, " ", noun, "s")
}
