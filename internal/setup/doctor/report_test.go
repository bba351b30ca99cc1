package doctor

import (
	"strings"
	"testing"
)

func TestReportTextKeepsProblemAndStripsEscapes(t *testing.T) {
	list := newChecklist("server", "identity")
	list.get("server").fail("It said \x1b[2J.", "Fix it.")
	list.get("server").warn("It is slow.", "Wait.")
	text := Report{Checks: list}.Text()
	if !strings.Contains(text, "Remedy: Fix it.\n") || !strings.Contains(text, "It is slow.") || strings.Contains(text, "\x1b") ||
		!strings.HasSuffix(text, "Problems: 1. Warnings: 0. Skipped: 1.\n") {
		t.Errorf("got %q", text)
	}
}
