//go:build integration

package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

var (
	// literalBreak matches the gap between two parts of a string that continues on the next line, in Go or Python.
	literalBreak = regexp.MustCompile(`" ?\+?\n\s*f?"`)
	variableName = regexp.MustCompile(`KUBEPLAY_[A-Z0-9_]*[A-Z0-9]`)
	// messageHeading matches a heading of troubleshooting.md that quotes a message.
	messageHeading = regexp.MustCompile("(?m)^### `(.+)`$")

	fencedCode   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	inlineCode   = regexp.MustCompile("`[^`\n]*`")
	linkTarget   = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	headingText  = regexp.MustCompile(`(?m)^#+ (.+)$`)
	htmlAnchor   = regexp.MustCompile(`<a id="([^"]+)"`)
	notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)
)

// ansibleMessages are the messages in troubleshooting.md that come from Ansible, and so are not in kubeplay's source.
var ansibleMessages = []string{
	"couldn't resolve module/action",
	"the connection plugin '...' was not found",
	"Failed to import the required Python library",
}

// readText returns the content of a file.
func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	testfaults.Must(t, err)
	return string(text)
}

// readPage returns the content of a page in docs.
func readPage(t *testing.T, name string) string {
	t.Helper()
	return readText(t, filepath.Join(testenv.Root(), "docs", name))
}

// productSources returns the text of each Go and Python file of the product, with strings that span lines joined.
func productSources(t *testing.T) (sources []string) {
	t.Helper()
	collect := func(path string, _ fs.DirEntry, err error) error {
		isSource := strings.HasSuffix(path, ".go") || strings.HasSuffix(path, ".py")
		if err == nil && isSource && !strings.HasSuffix(path, "_test.go") {
			sources = append(sources, literalBreak.ReplaceAllString(readText(t, path), ""))
		}
		return err
	}
	for _, directory := range []string{"cmd", "internal", "plugins"} {
		testfaults.Must(t, filepath.WalkDir(filepath.Join(testenv.Root(), directory), collect))
	}
	return sources
}

// variablesIn returns the sorted names of the KUBEPLAY_* variables in a text, except those of the tests.
func variablesIn(text string) []string {
	names := variableName.FindAllString(text, -1)
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "KUBEPLAY_TEST") })
	slices.Sort(names)
	return slices.Compact(names)
}

func TestVariablesPageMatchesSource(t *testing.T) {
	t.Parallel()
	inSource := variablesIn(strings.Join(productSources(t), "\n"))
	onPage := variablesIn(readPage(t, "variables.md"))
	if len(inSource) == 0 || !slices.Equal(inSource, onPage) {
		t.Errorf("docs/variables.md has\n%v\nand the source has\n%v", onPage, inSource)
	}
}

func TestPermissionsPageHasEveryModule(t *testing.T) {
	t.Parallel()
	page := readPage(t, "permissions.md")
	files, err := filepath.Glob(filepath.Join(testenv.Root(), "plugins", "modules", "*.py"))
	testfaults.Must(t, err)
	if len(files) == 0 {
		t.Fatal("no module was found")
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".py")
		if name == "__init__" || name == "remote_task" { // No playbook names these.
			continue
		}
		if !regexp.MustCompile("(?m)^\\|[^|\n]*`" + name + "`").MatchString(page) {
			t.Errorf("docs/permissions.md has no row for %s", name)
		}
	}
}

// hasMessage reports whether a source file has every fixed part of a message, in which "..." stands for a part that varies.
func hasMessage(source, message string) bool {
	for part := range strings.SplitSeq(message, "...") {
		if !strings.Contains(source, strings.TrimSpace(part)) {
			return false
		}
	}
	return true
}

func TestTroubleshootingPageQuotesSource(t *testing.T) {
	t.Parallel()
	sources := productSources(t)
	page := readPage(t, "troubleshooting.md")
	headings := messageHeading.FindAllStringSubmatch(page, -1)
	if all := strings.Count(page, "\n### "); all == 0 || len(headings) != all {
		t.Fatalf("%d of the %d headings quote a message", len(headings), all)
	}
	for _, heading := range headings {
		message := heading[1]
		found := slices.ContainsFunc(sources, func(source string) bool { return hasMessage(source, message) })
		if !found && !slices.Contains(ansibleMessages, message) {
			t.Errorf("docs/troubleshooting.md quotes %q, which no source file has", message)
		}
	}
}

// anchorsIn returns the anchors of a Markdown page: those that it declares, and those that GitHub gives its headings.
func anchorsIn(page string) (anchors []string) {
	page = fencedCode.ReplaceAllString(page, "")
	for _, declared := range htmlAnchor.FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, declared[1])
	}
	for _, heading := range headingText.FindAllStringSubmatch(page, -1) {
		words := notInAnchors.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

// wantLinkResolves fails the test unless the file and the anchor of a page's relative link exist.
func wantLinkResolves(t *testing.T, page, link string) {
	t.Helper()
	file, anchor, _ := strings.Cut(link, "#")
	target := page
	if file != "" {
		target = filepath.Join(filepath.Dir(page), file)
	}
	if _, err := os.Stat(target); err != nil {
		t.Errorf("%s links to %s: %v", filepath.Base(page), link, err)
		return
	}
	if anchor != "" && strings.HasSuffix(target, ".md") && !slices.Contains(anchorsIn(readText(t, target)), anchor) {
		t.Errorf("%s links to %s, which has no such anchor", filepath.Base(page), link)
	}
}

func TestRelativeLinksResolve(t *testing.T) {
	t.Parallel()
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		pages, err := filepath.Glob(filepath.Join(testenv.Root(), pattern))
		testfaults.Must(t, err)
		if len(pages) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, page := range pages {
			prose := inlineCode.ReplaceAllString(fencedCode.ReplaceAllString(readText(t, page), ""), "")
			for _, link := range linkTarget.FindAllStringSubmatch(prose, -1) {
				if !strings.Contains(link[1], ":") { // A URL has a scheme.
					wantLinkResolves(t, page, link[1])
				}
			}
		}
	}
}
