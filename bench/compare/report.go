package main

import (
	"fmt"
	"strings"
)

type findings []finding

func (found findings) count(v verdict) (n int) {
	for _, f := range found {
		if f.verdict == v {
			n++
		}
	}
	return n
}

func (found findings) text(showExplained bool) string {
	const mostPerTask = 12
	var text strings.Builder
	for _, f := range found {
		label := "UNEXPLAINED"
		switch tagged := showExplained && len(f.task.rows()) > 0; {
		case tagged && f.verdict == explained:
			label = "explained by " + strings.Join(f.task.rows(), ", ")
		case tagged && f.verdict == same:
			label = "tagged, but the same"
		case f.verdict != unexplained:
			continue
		}
		fmt.Fprintf(&text, "%s: %s (%s)\n", f.task.Place, f.task.Name, label)
		for i, difference := range f.differences {
			if i == mostPerTask {
				fmt.Fprintf(&text, "    and %d more\n", len(f.differences)-i)
				break
			}
			fmt.Fprintf(&text, "    %s\n", difference)
		}
	}
	fmt.Fprintf(&text, "%d the same, %d explained, %d unexplained, %d left out for an option that only kubeplay has\n",
		found.count(same), found.count(explained), found.count(unexplained), found.count(leftOut))
	return text.String()
}
