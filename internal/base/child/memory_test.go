package child

import (
	"os"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test's program be a child that keeps, or drops, four times its limit, or that is a parent itself.
func TestMain(m *testing.M) {
	habit := os.Getenv("CHILD_HABIT")
	if habit == "" {
		os.Exit(m.Run())
	}
	if habit == "parent" {
		runGrandchild()
		return
	}
	LimitOwnMemory(64 << 20)
	var held [][]byte
	for range 256 {
		time.Sleep(time.Millisecond)
		held = append(held, make([]byte, 1<<20))
		if habit == "drops" {
			held = nil
		}
	}
	if len(held) > 0 {
		time.Sleep(time.Minute)
	}
}

func TestOnlyAChildThatKeepsTooMuchEnds(t *testing.T) {
	for habit, code := range map[string]int{"keeps": 1, "drops": 0} {
		output, err := Command{Path: os.Args[0], Variables: []string{"CHILD_HABIT=" + habit}}.Run(t.Context())
		if err != nil || output.Code != code || strings.Contains(output.Stderr, "limit of 64 MiB of memory") != (code == 1) {
			t.Errorf("one that %s gave %+v, %v", habit, output, err)
		}
	}
}
