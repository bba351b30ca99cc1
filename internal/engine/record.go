package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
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
	// Directories are all searched. An entry goes into the first that can take it, since a disk may fill up during a run.
	Directories []string
}

// Add records that a task starts. It returns an error if the task has started before, or can't be recorded.
func (r Record) Add(id TaskID) error {
	if !validID.MatchString(id.Run) || !validID.MatchString(id.Task) {
		return errors.New("The task was not run, because its ID is malformed.")
	}
	for _, directory := range r.Directories {
		if _, err := os.Lstat(filepath.Join(directory, id.Run, id.Task)); err == nil {
			return errRepeated
		}
	}
	var causes []string
	for _, directory := range r.Directories {
		err := createEntry(directory, id)
		switch {
		case err == nil:
			return nil
		case errors.Is(err, fs.ErrExist):
			return errRepeated
		}
		causes = append(causes, err.Error())
	}
	return fmt.Errorf("The task was not run, because its start could not be recorded on this host: %s. "+
		"Fix that, or name another directory with KUBEPLAY_REMOTE_DIR in the task's environment.",
		cmp.Or(strings.Join(causes, "; "), "the user has no private directory"))
}

// createEntry creates a task's file, and fails with fs.ErrExist if it is there. A run's first entry also removes expired runs.
func createEntry(directory string, id TaskID) error {
	run := filepath.Join(directory, id.Run)
	if _, err := os.Stat(run); err != nil {
		removeExpired(directory)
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
func removeExpired(directory string) {
	runs, _ := os.ReadDir(directory)
	for _, run := range runs {
		info, err := run.Info()
		if err == nil && validID.MatchString(run.Name()) && time.Since(info.ModTime()) > recordLifetime {
			_ = os.RemoveAll(filepath.Join(directory, run.Name()))
		}
	}
}
