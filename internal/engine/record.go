package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// recordLifetime is how long a run's entries stay after its last task, which is far longer than ssh keeps retrying.
const recordLifetime = 24 * time.Hour

var (
	errRepeated = errors.New("The connection was lost during this task, which may be partly done, so it was not run again. " +
		"Look at what it did before you repeat it.")
	validID = regexp.MustCompile(`^[0-9a-f]+$`)
)

// TaskID identifies one sending of a task. A request that ssh repeats has the same ID.
type TaskID struct {
	Run  string `json:"run"`
	Task string `json:"task"`
}

// Record lists the tasks that have started on this host, so that none runs twice.
// It is on disk, because a repeated request may reach another engine: after a new login, a long outage or a reboot.
// Each run has a directory, and each task an empty file in it.
type Record struct {
	Directory string
}

// Add records that a task starts. It returns an error if the task has started before, or can't be recorded.
func (r Record) Add(id TaskID) error {
	err := r.create(id)
	if errors.Is(err, fs.ErrExist) {
		return errRepeated
	}
	if err != nil {
		return fmt.Errorf("The task was not run, because its start could not be recorded on this host: %w. "+
			"Fix that, or name another directory with KUBEPLAY_REMOTE_DIR in the task's environment.", err)
	}
	return nil
}

func (r Record) create(id TaskID) error {
	if r.Directory == "" || !validID.MatchString(id.Run) || !validID.MatchString(id.Task) {
		return errors.New("the engine has no directory for it, or the task's ID is malformed")
	}
	run := filepath.Join(r.Directory, id.Run)
	if _, err := os.Stat(run); err != nil {
		r.removeExpired()
	}
	if err := os.MkdirAll(run, 0o700); err != nil {
		return err
	}
	entry, err := os.OpenFile(filepath.Join(run, id.Task), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600) //nolint:gosec // The ID is checked.
	if err != nil {
		return err
	}
	return entry.Close()
}

// removeExpired deletes the entries of runs that ended long ago.
func (r Record) removeExpired() {
	runs, _ := os.ReadDir(r.Directory)
	for _, run := range runs {
		info, err := run.Info()
		if err == nil && time.Since(info.ModTime()) > recordLifetime {
			_ = os.RemoveAll(filepath.Join(r.Directory, run.Name()))
		}
	}
}
