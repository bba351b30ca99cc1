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
			err := engine.Record{Directories: []string{directory}}.Add(engine.TaskID{Run: "a1", Task: "b2"})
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

func TestRecordPassesOverAnUnwritableDirectory(t *testing.T) {
	blocked := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(blocked, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	id := engine.TaskID{Run: "a1", Task: "b2"}
	for _, directories := range [][]string{nil, {blocked}} {
		err := engine.Record{Directories: directories}.Add(id)
		if err == nil || !strings.Contains(err.Error(), "could not be recorded") {
			t.Errorf("%v: got %v", directories, err)
		}
	}
	record := engine.Record{Directories: []string{blocked, t.TempDir()}}
	if err := record.Add(id); err != nil {
		t.Fatal(err)
	}
	// The first directory works again when the request is repeated.
	if err := os.Remove(blocked); err != nil {
		t.Fatal(err)
	}
	if err := record.Add(id); err == nil || !strings.Contains(err.Error(), "was not run again") {
		t.Errorf("the repeat gave %v", err)
	}
}

func TestRecordRejectsAMalformedID(t *testing.T) {
	for _, id := range []engine.TaskID{{Run: "../a1", Task: "b2"}, {Run: "a1"}} {
		err := engine.Record{Directories: []string{t.TempDir()}}.Add(id)
		if err == nil || !strings.Contains(err.Error(), "malformed") {
			t.Errorf("%v: got %v", id, err)
		}
	}
}

func TestRecordRemovesOnlyExpiredRuns(t *testing.T) {
	record := engine.Record{Directories: []string{t.TempDir()}}
	ages := map[string]time.Duration{"a1": 25 * time.Hour, "a2": 23 * time.Hour, "a3": 0}
	for _, run := range []string{"a1", "a2", "a3"} {
		if err := record.Add(engine.TaskID{Run: run, Task: "b"}); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(filepath.Join(record.Directories[0], run), time.Time{}, time.Now().Add(-ages[run])); err != nil {
			t.Fatal(err)
		}
	}
	runs, _ := os.ReadDir(record.Directories[0])
	if len(runs) != 2 || runs[0].Name() != "a2" || runs[1].Name() != "a3" {
		t.Errorf("got %v, want a2 and a3", runs)
	}
}
