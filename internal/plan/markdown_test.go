package plan

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func change(action, name, diff string) Change {
	return Change{Cluster: "prod", Host: "localhost", Task: "Apply", Action: action, Kind: "Pod", Namespace: "shop", Name: name, Diff: diff}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.2000s", part, text)
		}
	}
}

func TestMarkdown(t *testing.T) {
	done := change("create", "a|b", "")
	done.Done = true
	report := Report{
		Changes:      []Change{change("delete", "old", "@@ -1 +0,0 @@\n-kind: Pod\n"), done},
		Hidden:       []Hidden{{Host: "localhost", Task: "Secrets", Count: 2}},
		Unknown:      []Note{{"localhost", "Migrate", "A Job would run."}},
		OtherChanges: 1,
	}
	want := strings.ReplaceAll(`## Plan

### Cluster 'prod'

| Action | Kind | Namespace | Name | Task |
|---|---|---|---|---|
| **delete** | 'Pod' | 'shop' | 'old' | 'Apply' |
| create (already done) | 'Pod' | 'shop' | 'a\|b' | 'Apply' |

1 delete, 1 create

### Hidden by no_log

- 'localhost': 'Secrets': '2 changes'

### Unknown

- 'localhost': 'Migrate': 'A Job would run.'

Not listed: 1 other task that reported a change.

**Total: 1 delete, 1 create, 2 hidden, and 1 unknown.**

<details><summary>delete <code>Pod shop/old</code> in <code>prod</code></summary>

'''diff
@@ -1 +0,0 @@
-kind: Pod
'''

</details>
`, "'", "`")
	if got := string(report.Markdown()); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	wantText(t, string(new(Report).Markdown()), "## Plan\n\n**No changes to any cluster.**\n")
}

func TestMarkdownKeepsDeletionsOfEveryCluster(t *testing.T) {
	var report Report
	for i := range 3000 {
		report.Changes = append(report.Changes, change("create", fmt.Sprint("new-", i), "+x\n"))
		report.Unknown = append(report.Unknown, Note{"localhost", "Migrate", fmt.Sprint("Job ", i)})
	}
	last := change("delete", "database", "")
	last.Cluster = "staging"
	report.Changes = append(report.Changes, last)
	text := string(report.Markdown())
	left := 3000 - strings.Count(text, "| create |")
	wantText(t, text, "`database`", "`Job 0`", "Total: 1 delete, 3000 create, and 3000 unknown.",
		fmt.Sprintf("Left out for size: %d rows (%d create).", left, left), "Left out for size: 3000 diffs.")
}

func TestMarkdownSharesRoomAmongDiffs(t *testing.T) {
	report := Report{Changes: []Change{
		change("create", "huge", strings.Repeat("+a huge diff\n", 100000)),
		change("create", "one-line", "+"+strings.Repeat("é", 100000)),
		change("update", "small", strings.Repeat("+small\n", 500)+"+its end\n"),
	}}
	text := string(report.Markdown())
	left := 100000 - strings.Count(text, "+a huge diff\n")
	wantText(t, text, "+its end\n```", "éé\n```\n\nCut for size: 1 line more.", fmt.Sprintf("Cut for size: %d lines more.", left))
	if len(text) < maxMarkdown-500 {
		t.Errorf("only %d bytes were used", len(text))
	}
}

// hostile are pieces of text that mean something in Markdown, in HTML or to GitHub. None of the page's own words has a Z.
var hostile = []string{
	"Z", " ", "`", "``", "```", "\n```\n", "\n ````\n", "\n~~~\n", "|", `\`, `\|`, "\n", "\r", "\n\n# Z", "\t", "\x00", "\x1b[2J", "\u202e",
	"\u2028", "\xff", "😀", "</details>", "</code></summary>", "<img src=Z>", "<!--", "@Z", "#1Z",
	"[Z](https://Z.test)", "**Z**", "&lt;", "$Z$",
}

func hostileText(random *rand.Rand, pieces int) string {
	var text strings.Builder
	for range random.IntN(pieces + 1) {
		text.WriteString(hostile[random.IntN(len(hostile))])
	}
	return text.String()
}

func hostileReport(random *rand.Rand) (report Report) {
	size := []int{3, 30, 400}[random.IntN(3)]
	text := func() string { return hostileText(random, []int{2, 5, 5, 150}[random.IntN(4)]) }
	clusters := []string{text(), text(), text()}
	for range random.IntN(size) {
		report.Changes = append(report.Changes, Change{
			Cluster: clusters[random.IntN(3)], Host: text(), Task: text(), Action: actions[random.IntN(len(actions))],
			Kind: text(), Namespace: text(), Name: text(), Diff: hostileText(random, 60000/size),
		})
	}
	for range random.IntN(size) {
		report.Unknown = append(report.Unknown, Note{text(), text(), text()})
		report.Hidden = append(report.Hidden, Hidden{Host: text(), Task: text(), Count: 1})
	}
	for range random.IntN(2) * random.IntN(size) {
		report.Failures = append(report.Failures, Note{text(), text(), text()})
	}
	return report
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	for seed := range uint64(40) {
		report := hostileReport(rand.New(rand.NewPCG(seed, 0)))
		text := string(report.Markdown())
		if len(text) > maxMarkdown || !utf8.ValidString(text) {
			t.Fatalf("seed %d: %d bytes, valid UTF-8: %t", seed, len(text), utf8.ValidString(text))
		}
		if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }) {
			t.Fatalf("seed %d: there is a control character", seed)
		}
		if err := checkStructure(text); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		counts := countActions(report.Changes)
		hasOtherRows := regexp.MustCompile(`(?m)^\| (create|update|drift) `).MatchString(text)
		got := strings.Count(text, "| **delete** |") + strings.Count(text, "| **replace** |")
		if hasOtherRows && got != counts["delete"]+counts["replace"] {
			t.Fatalf("seed %d: other rows are shown, but only %d deletions of %v", seed, got, counts)
		}
	}
}

var (
	summaryLine = regexp.MustCompile(`^<details><summary>\w+ <code>[^<>]*</code> in <code>[^<>]*</code></summary>$`)
	ownWords    = regexp.MustCompile(`^[a-zA-Y0-9 #*:,.()'_-]*$`)
	backticks   = regexp.MustCompile("`+")
)

// checkStructure reads Markdown by CommonMark's rules for fences and code spans. It returns an error unless each fence and tag is closed,
// each row has all its cells, and only the page's own words stand outside code.
func checkStructure(text string) error {
	fence := ""
	open := false
	cells := 0
	for line := range strings.SplitSeq(text, "\n") {
		parts := []string{line}
		switch {
		case fence != "":
			if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, "`") == "" {
				fence = ""
			}
			continue
		case strings.HasPrefix(line, "```") && strings.TrimLeft(line, "`") == "diff":
			fence = strings.TrimSuffix(line, "diff")
			continue
		case !open && summaryLine.MatchString(line), open && line == "</details>":
			open = !open
			continue
		case strings.HasPrefix(line, "|"):
			parts = strings.Split(strings.ReplaceAll(line, `\|`, "Z"), "|")
			if strings.HasPrefix(line, "| Action |") {
				cells = len(parts)
			}
			if len(parts) != cells {
				return fmt.Errorf("a row has the wrong number of cells: %q", line)
			}
		}
		for _, part := range parts {
			if !ownWords.MatchString(withoutCodeSpans(part)) {
				return fmt.Errorf("text stands outside code: %q", line)
			}
		}
	}
	if fence != "" || open {
		return fmt.Errorf("the end is inside a fence (%q) or a tag (%t)", fence, open)
	}
	return nil
}

// withoutCodeSpans removes each run of backticks up to the next run of the same length. A run with no partner stays.
func withoutCodeSpans(line string) string {
	runs := backticks.FindAllStringIndex(line, -1)
	for i := 1; i < len(runs); i++ {
		if runs[i][1]-runs[i][0] == runs[0][1]-runs[0][0] {
			return line[:runs[0][0]] + withoutCodeSpans(line[runs[i][1]:])
		}
	}
	return line
}
