package notice

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestWarningsAreOrderedAndUnique(t *testing.T) {
	ctx := With(t.Context(), &Log{})
	Warn(ctx, "c")
	WarnFirst(ctx, "a")
	Warn(WithSinkOf(t.Context(), ctx), "d")
	WarnFirst(ctx, "b")
	Warn(ctx, "a")
	if got := Warnings(ctx); !slices.Equal(got, []string{"a", "b", "c", "d"}) {
		t.Errorf("got %q", got)
	}
}

func TestContainerLogKeepsFirst(t *testing.T) {
	var log Log
	ctx := With(t.Context(), &log)
	ContainerLog(ctx, "first")
	ContainerLog(ctx, "second")
	if got := *log.ContainerLog(); got != "first" {
		t.Errorf("got %q", got)
	}
}

func TestWithHintKeepsMessage(t *testing.T) {
	cause := errors.New("failed")
	err := fmt.Errorf("task: %w", WithHint(cause, "Try %d.", 2))
	if err.Error() != "task: failed" || HintOf(err) != "Try 2." || !errors.Is(err, cause) || HintOf(cause) != "" {
		t.Errorf("got %q with the hint %q", err, HintOf(err))
	}
}

func TestPrintable(t *testing.T) {
	if got := Printable("é\n\x1b[2J"); got != "é  [2J" {
		t.Errorf("got %q", got)
	}
}

func TestFormatList(t *testing.T) {
	for names, want := range map[string]string{
		"":             "",
		"ab":           "\nPods: a, b",
		"abcdefghijkl": "\nPods: a, b, c, d, e, f, g, h, i, j, and 2 more",
	} {
		if got := FormatList("Pods", strings.Split(names, "")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
