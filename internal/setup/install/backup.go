package install

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// backupDir returns the directory that holds the collections which an install moved aside.
func (t tree) backupDir() string { return filepath.Join(t.root, "kubeplay-moved-aside") }

// backupPath returns the path of one numbered backup of a collection.
func (t tree) backupPath(name string, number int) string {
	return filepath.Join(t.backupDir(), name+"."+strconv.Itoa(number))
}

// backupNumbers returns the numbers of a collection's backups, oldest first.
func (t tree) backupNumbers(name string) ([]int, error) {
	entries, err := os.ReadDir(t.backupDir())
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	var numbers []int
	for _, entry := range entries {
		number, err := strconv.Atoi(strings.TrimPrefix(entry.Name(), name+"."))
		if err == nil && entry.Name() == filepath.Base(t.backupPath(name, number)) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

// lastBackupNumber returns the number of a collection's newest backup, or 0 if it has none.
func (t tree) lastBackupNumber(name string) (int, error) {
	numbers, err := t.backupNumbers(name)
	return slices.Max(append(numbers, 0)), err
}

// backUp moves an installed collection aside, as its newest backup.
func (t tree) backUp(name string) error {
	last, err := t.lastBackupNumber(name)
	if err != nil {
		return err
	}
	next := last + 1
	if err := os.MkdirAll(t.backupDir(), dirMode); err != nil {
		return err
	}
	if err := os.Rename(t.installed(name), t.backupPath(name, next)); err != nil {
		return err
	}
	t.report("Moved the %s that was there to %s; `kubeplay uninstall` puts it back", name, t.backupPath(name, next))
	return nil
}

// restore moves a collection's newest backup back if its place is vacant, and reports the backups that remain.
func (t tree) restore(name string, vacant bool) error {
	numbers, err := t.backupNumbers(name)
	if err != nil {
		return err
	}
	if last := len(numbers) - 1; vacant && last >= 0 {
		if err := os.MkdirAll(filepath.Dir(t.installed(name)), dirMode); err != nil {
			return err
		}
		if err := os.Rename(t.backupPath(name, numbers[last]), t.installed(name)); err != nil {
			return err
		}
		t.report("Put the earlier %s back in %s", name, t.installed(name))
		numbers = numbers[:last]
	}
	for _, number := range numbers {
		t.report("Kept %s, since a later %s has taken its place; delete it if you don't need it", t.backupPath(name, number), name)
	}
	_ = syscall.Rmdir(t.backupDir()) // This fails if backups remain.
	return nil
}
