package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kubeplay/internal/engine"
)

func TestRecordAdmitsOneOfSeveralRacingRequests(t *testing.T) {
	directory := filepath.Join(t.TempDir(), "started")
	var admitted atomic.Int32
	var engines sync.WaitGroup
	for range 8 {
		engines.Go(func() {
			err := engine.Record{Directory: directory}.Add(engine.TaskID{Run: "a1", Task: "b2"})
			if err == nil {
				admitted.Add(1)
			} else if !strings.Contains(err.Error(), "was not run again") {
				t.Error(err)
			}
		})
	}
	engines.Wait()
	if admitted.Load() != 1 {
		t.Errorf("%d requests were admitted, want 1", admitted.Load())
	}
}

func TestRecordRejectsWhatItCannotRecord(t *testing.T) {
	notADirectory := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(notADirectory, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct{ directory, run, task string }{
		"no directory":         {"", "a1", "b2"},
		"unwritable directory": {notADirectory, "a1", "b2"},
		"path in the run":      {t.TempDir(), "../a1", "b2"},
		"empty task":           {t.TempDir(), "a1", ""},
	} {
		err := engine.Record{Directory: test.directory}.Add(engine.TaskID{Run: test.run, Task: test.task})
		if err == nil || !strings.Contains(err.Error(), "could not be recorded") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestRecordRemovesOnlyExpiredRuns(t *testing.T) {
	record := engine.Record{Directory: t.TempDir()}
	ages := map[string]time.Duration{"a1": 25 * time.Hour, "a2": 23 * time.Hour, "a3": 0}
	for _, run := range []string{"a1", "a2", "a3"} {
		if err := record.Add(engine.TaskID{Run: run, Task: "b"}); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(filepath.Join(record.Directory, run), time.Time{}, time.Now().Add(-ages[run])); err != nil {
			t.Fatal(err)
		}
	}
	runs, _ := os.ReadDir(record.Directory)
	if len(runs) != 2 || runs[0].Name() != "a2" || runs[1].Name() != "a3" {
		t.Errorf("got %v, want a2 and a3", runs)
	}
}
