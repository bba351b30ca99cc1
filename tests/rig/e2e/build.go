package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"kubeplay/tests/rig/testenv"
)

// buildDirVariable names a directory in which the test packages of one run share their builds. scripts/test sets it.
// Without it, each package builds into a directory of its own.
const buildDirVariable = "KUBEPLAY_TEST_BUILD_DIR"

var (
	plainBuild = sync.OnceValues(func() (testenv.Installation, error) { return install("plain", false) })
	raceBuild  = sync.OnceValues(func() (testenv.Installation, error) { return install("race", true) })
)

// Installed returns the binary and its collections. They are built on first use, once for all tests.
func Installed(t *testing.T) testenv.Installation {
	t.Helper()
	installation, err := plainBuild()
	if err != nil {
		t.Fatal(err)
	}
	return installation
}

// installedWithRace returns a build with the race detector if KUBEPLAY_TEST_RACE is true, and the plain build otherwise.
func installedWithRace(t *testing.T) testenv.Installation {
	t.Helper()
	if os.Getenv("KUBEPLAY_TEST_RACE") != "true" {
		return Installed(t)
	}
	installation, err := raceBuild()
	if err != nil {
		t.Fatal(err)
	}
	return installation
}

// install builds and installs into the named subdirectory of the build directory, unless another package has done so.
func install(name string, race bool) (testenv.Installation, error) {
	parent := cmp.Or(os.Getenv(buildDirVariable), suiteDir)
	if parent == "" {
		return testenv.Installation{}, errNoMain
	}
	dir := filepath.Join(parent, name)
	err := onceAcrossProcesses(dir+".lock", func() error {
		_, err := testenv.Install(Context(), dir, race)
		return err
	})
	return testenv.InstallationIn(dir), err
}

// onceAcrossProcesses calls do under a lock on the file at path, unless an earlier call with that path has succeeded.
// The file is empty until then.
func onceAcrossProcesses(path string, do func() error) error {
	lock, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close() // This releases the lock.
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", path, err)
	}
	info, err := lock.Stat()
	if err != nil {
		return err
	}
	if info.Size() > 0 {
		return nil
	}
	if err := do(); err != nil {
		return err
	}
	_, err = lock.WriteString("done\n")
	return err
}
