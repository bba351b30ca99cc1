package main

import (
	"fmt"
	"strings"
)

type findings []finding

func (found findings) count(v outcome) (n int) {
	for _, f := range found {
		if f.outcome == v {
			n++
		}
	}
	return n
}

// text lists the unexplained findings, and ends with a line of counts. With showExplained it also lists the tagged tasks.
func (found findings) text(showExplained bool) string {
	const maxPerTask = 12
	var text strings.Builder
	for _, f := range found {
		label := "UNEXPLAINED"
		tagged := showExplained && len(f.task.rows()) > 0
		switch {
		case tagged && f.outcome == explained:
			label = "explained by " + strings.Join(f.task.rows(), ", ")
		case tagged && f.outcome == same:
			label = "tagged, but the same"
		case f.outcome != unexplained:
			continue
		}
		fmt.Fprintf(&text, "%s: %s (%s)\n", f.task.Place, f.task.Name, label)
		for i, difference := range f.differences {
			if i == maxPerTask {
				fmt.Fprintf(&text, "    and %d more\n", len(f.differences)-i)
				break
			}
			fmt.Fprintf(&text, "    %s\n", difference)
		}
	}
	fmt.Fprintf(&text, "%d the same, %d explained, %d unexplained, %d left out for an option that only kubeplay has\n",
		found.count(same), found.count(explained), found.count(unexplained), found.count(skipped))
	return text.String()
}
