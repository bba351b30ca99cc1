package ansible

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// contextLines is the number of unchanged lines that a hunk shows on each side of an edit.
	contextLines = 3
	// searchDepth is the number of edits after which the search for the shortest diff settles for its best path so far.
	// That keeps its time linear. difflib's is quadratic in a text whose lines repeat, as those of a CRD do.
	searchDepth = 1024
)

// The marks that start the lines of a hunk.
const (
	kept    = ' '
	removed = '-'
	added   = '+'
)

// unifiedHunks returns the hunks of a unified diff between two texts. Each text must be empty, or end in a line break.
func unifiedHunks(before, after string) string {
	old := slices.Collect(strings.Lines(before))
	current := slices.Collect(strings.Lines(after))
	marks := editScript(old, current)

	var text strings.Builder
	x := 0 // The index in old.
	y := 0 // The index in current.
	for len(marks) > 0 {
		first := slices.IndexFunc(marks, func(mark byte) bool { return mark != kept })
		if first < 0 {
			break
		}
		skipped := max(first-contextLines, 0)
		x += skipped
		y += skipped
		marks = marks[skipped:]
		hunk := string(marks[:hunkLength(marks)])
		marks = marks[len(hunk):]

		oldRange := lineRange(x, len(hunk)-strings.Count(hunk, string(added)))
		currentRange := lineRange(y, len(hunk)-strings.Count(hunk, string(removed)))
		fmt.Fprintf(&text, "@@ -%s +%s @@\n", oldRange, currentRange)
		for _, mark := range hunk {
			text.WriteRune(mark)
			if mark == added {
				text.WriteString(current[y])
			} else {
				text.WriteString(old[x])
				x++
			}
			if mark != removed {
				y++
			}
		}
	}
	return text.String()
}

// hunkLength returns the number of marks in the hunk that starts at the first one. Edits whose contexts touch share a hunk.
func hunkLength(marks []byte) int {
	end := 0 // It is just past the last edit so far.
	for i, mark := range marks {
		if mark != kept {
			end = i + 1
		} else if i-end >= 2*contextLines {
			break
		}
	}
	return min(end+contextLines, len(marks))
}

// lineRange formats count lines from the index start, as the header of a hunk does.
func lineRange(start, count int) string {
	switch count {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(start + 1)
	}
	return fmt.Sprintf("%d,%d", start+1, count)
}

// editScript returns a mark for each line of the diff that turns old into current.
func editScript(old, current []string) []byte {
	var marks []byte
	for len(old) > 0 && len(current) > 0 {
		path, x, y := shortestPath(old, current)
		marks = append(marks, path...)
		old = old[x:]
		current = current[y:]
	}
	return slices.Concat(marks, slices.Repeat([]byte{removed}, len(old)), slices.Repeat([]byte{added}, len(current)))
}

// shortestPath returns the marks of a shortest diff between old[:x] and current[:y], by Myers' algorithm.
// These are the whole texts, or else the most that searchDepth edits can cover.
func shortestPath(old, current []string) (marks []byte, x, y int) {
	// reach[edits][additions] is the furthest index in old that so many edits reach, or -1 if they would leave either text.
	var reach [][]int
	best := 0
	for edits := 0; edits <= searchDepth && x+y < len(old)+len(current); edits++ {
		row := make([]int, edits+1)
		progress := -1
		for additions := range row {
			i, _ := stepFrom(reach, edits, additions)
			j := i + 2*additions - edits
			if i < 0 || i > len(old) || j > len(current) {
				row[additions] = -1
				continue
			}
			for i < len(old) && j < len(current) && old[i] == current[j] {
				i++
				j++
			}
			row[additions] = i
			if i+j > progress {
				progress = i + j
				best = additions
				x = i
				y = j
			}
		}
		reach = append(reach, row)
	}
	return tracePath(reach, best), x, y
}

// stepFrom returns the index in old just after the last edit of the furthest path with so many edits and additions, and that
// edit's mark. The index is -1 if there is no such path.
func stepFrom(reach [][]int, edits, additions int) (index int, mark byte) {
	if edits == 0 {
		return 0, kept
	}
	previous := reach[edits-1]
	index = -1
	if additions > 0 {
		index = previous[additions-1]
	}
	if additions < edits && previous[additions] >= max(index, 0) {
		return previous[additions] + 1, removed
	}
	return index, added
}

// tracePath returns the marks of the path that ends in the last row of reach, with so many additions.
func tracePath(reach [][]int, additions int) (marks []byte) {
	for edits, row := range slices.Backward(reach) {
		index, mark := stepFrom(reach, edits, additions)
		marks = append(marks, slices.Repeat([]byte{kept}, row[additions]-index)...)
		if edits > 0 {
			marks = append(marks, mark)
		}
		if mark == added {
			additions--
		}
	}
	slices.Reverse(marks)
	return marks
}
