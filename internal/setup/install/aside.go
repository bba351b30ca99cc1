package install

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

func (t tree) asideFolder() string { return filepath.Join(t.root, "kubeplay-moved-aside") }

func (t tree) aside(name string, number int) string {
	return filepath.Join(t.asideFolder(), name+"."+strconv.Itoa(number))
}

// asideNumbers lists the copies of a collection that were moved aside, oldest first.
func (t tree) asideNumbers(name string) ([]int, error) {
	entries, err := os.ReadDir(t.asideFolder())
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	var numbers []int
	for _, entry := range entries {
		number, err := strconv.Atoi(strings.TrimPrefix(entry.Name(), name+"."))
		if err == nil && entry.Name() == filepath.Base(t.aside(name, number)) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

// lastAside gives 0 if no copy was moved aside.
func (t tree) lastAside(name string) (int, error) {
	numbers, err := t.asideNumbers(name)
	return slices.Max(append(numbers, 0)), err
}

func (t tree) moveAside(name string) error {
	last, err := t.lastAside(name)
	if err != nil {
		return err
	}
	next := last + 1
	if err := os.MkdirAll(t.asideFolder(), folderMode); err != nil {
		return err
	}
	if err := os.Rename(t.installed(name), t.aside(name, next)); err != nil {
		return err
	}
	t.say("Moved the %s that was there to %s; `kubeplay uninstall` puts it back", name, t.aside(name, next))
	return nil
}

// putBack returns the copy last moved aside if its place is vacant, and names those that stay.
func (t tree) putBack(name string, vacant bool) error {
	numbers, err := t.asideNumbers(name)
	if err != nil {
		return err
	}
	if last := len(numbers) - 1; vacant && last >= 0 {
		if err := os.MkdirAll(filepath.Dir(t.installed(name)), folderMode); err != nil {
			return err
		}
		if err := os.Rename(t.aside(name, numbers[last]), t.installed(name)); err != nil {
			return err
		}
		t.say("Put the earlier %s back in %s", name, t.installed(name))
		numbers = numbers[:last]
	}
	for _, number := range numbers {
		t.say("Kept %s, since a later %s has its place; delete it if you don't need it", t.aside(name, number), name)
	}
	_ = syscall.Rmdir(t.asideFolder())
	return nil
}
