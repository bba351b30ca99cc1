package plan

import (
	"fmt"
	"sort"
	"strings"
)

const (
	// diffsNoteSize is the room that is kept for the sentence on the diffs that are left out.
	diffsNoteSize = 100
	// minExcerpt is the fewest bytes of a diff that are worth showing.
	minExcerpt = 400
)

// fold is one diff with its title, which is HTML.
type fold struct {
	title string
	diff  string
}

// foldedDiffs returns the changes' diffs in at most room bytes. It takes as many as can each show minExcerpt, in the order given.
// Then it cuts all that are too long to one length, so that a huge diff does not crowd out the others.
func foldedDiffs(changes []Change, room int) string {
	var folds []fold
	for _, c := range changes {
		if c.Diff != "" {
			object := c.Kind + " " + strings.TrimPrefix(c.Namespace+"/"+c.Name, "/")
			title := fmt.Sprintf("%s%s %s in %s", c.Action, doneMark(c.Done), htmlCode(object), htmlCode(c.Cluster))
			folds = append(folds, fold{title, strings.TrimSuffix(printable(c.Diff), "\n")})
		}
	}
	room -= diffsNoteSize
	count := sort.Search(len(folds), func(i int) bool { return len(renderFolds(folds[:i+1], minExcerpt, room)) > room })
	more := sort.Search(room, func(i int) bool { return len(renderFolds(folds[:count], minExcerpt+i+1, room)) > room })
	text := renderFolds(folds[:count], minExcerpt+more, room)
	if count < len(folds) {
		text += fmt.Sprintf("\nLeft out for size: %s. The run's output has all.\n", plural(len(folds)-count, "diff"))
	}
	return text
}

// renderFolds returns the folds, each with at most `excerpt` bytes of its diff. It stops once the text is longer than room.
func renderFolds(folds []fold, excerpt, room int) string {
	var out strings.Builder
	for _, f := range folds {
		if out.Len() > room {
			break
		}
		shown := startOf(f.diff, excerpt)
		note := ""
		if len(shown) < len(f.diff) {
			rest := strings.TrimPrefix(f.diff[len(shown):], "\n")
			note = fmt.Sprintf("Cut for size: %s more.\n\n", plural(strings.Count(rest, "\n")+1, "line"))
		}
		fence := backticksFor(shown, 3)
		fmt.Fprintf(&out, "\n<details><summary>%s</summary>\n\n%sdiff\n%s\n%s\n\n%s</details>\n", f.title, fence, shown, fence, note)
	}
	return out.String()
}

// startOf returns at most size bytes of a diff. It ends with a whole line, unless that would lose more than half of them.
func startOf(diff string, size int) string {
	if len(diff) <= size {
		return diff
	}
	start := prefix(diff, size)
	if end := strings.LastIndexByte(start, '\n'); end >= size/2 {
		return start[:end]
	}
	return start
}
