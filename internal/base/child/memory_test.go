package child

import (
	"os"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary be a child that keeps, or drops, four times its limit, or that is a parent itself.
func TestMain(m *testing.M) {
	mode := os.Getenv("CHILD_MODE")
	if mode == "" {
		os.Exit(m.Run())
	}
	if mode == "parent" {
		runGrandchild()
		return
	}
	LimitOwnMemory(64 << 20)
	var held [][]byte
	for range 256 {
		time.Sleep(time.Millisecond)
		held = append(held, make([]byte, 1<<20))
		if mode == "drops" {
			held = nil
		}
	}
	if len(held) > 0 {
		time.Sleep(time.Minute)
	}
}

func TestLimitOwnMemory(t *testing.T) {
	for mode, code := range map[string]int{"keeps": 1, "drops": 0} {
		output, err := Command{Path: os.Args[0], Variables: []string{"CHILD_MODE=" + mode}}.Run(t.Context())
		if err != nil || output.Code != code || strings.Contains(output.Stderr, "limit of 64 MiB of memory") != (code == 1) {
			t.Errorf("one that %s gave %+v, %v", mode, output, err)
		}
	}
}
