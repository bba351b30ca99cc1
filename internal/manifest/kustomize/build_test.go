package kustomize

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestBuildWithExecutableLimitsAndRedaction(t *testing.T) {
	for _, c := range []struct {
		script, want string
		timeout      time.Duration
	}{
		{"sleep 60 & wait", "did not end within 100ms", 100 * time.Millisecond},
		{"cat /dev/zero", "more than 64 MiB", time.Minute},
		{`echo "prompt=$GIT_TERMINAL_PROMPT $2" >&2; exit 1`, "prompt=0 https://***@git.test/a", time.Minute},
	} {
		executable := filepath.Join(t.TempDir(), "kustomize")
		if err := os.WriteFile(executable, []byte("#!/bin/sh\n"+c.script), 0o700); err != nil {
			t.Fatal(err)
		}
		_, err := Build(t.Context(), Options{Dir: "https://me:hunter2@git.test/a", Binary: executable, Timeout: c.timeout})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: want %q and no token, got %v", c.script, c.want, err)
		}
	}
}
