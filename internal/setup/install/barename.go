package install

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"kubeplay/internal/setup/controller"
)

const bareNameMark = "# Written by `kubeplay install --drop-in` for "

// pluginPaths gives the folders that Ansible searches for a bare name, which no collection can supply, by type.
func pluginPaths(ansible *controller.Ansible) map[string]*[]string {
	return map[string]*[]string{
		"action": &ansible.ActionPlugins, "connection": &ansible.ConnectionPlugins, "filter": &ansible.FilterPlugins,
		"inventory": &ansible.InventoryPlugins, "lookup": &ansible.LookupPlugins,
	}
}

// bareNameHeading names the tree, so that uninstalling one leaves another's file alone.
func (t tree) bareNameHeading() []byte { return fmt.Appendf(nil, "%s%q.\n", bareNameMark, t.root) }

// startsWith is false for a link, which is never ours.
func startsWith(path string, heading []byte) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, err := os.ReadFile(path)
	return err == nil && bytes.HasPrefix(text, heading)
}

// installBareNames also removes those that were written for another version of Ansible.
func (t tree) installBareNames(o Options) error {
	shims, err := bareShims(o)
	if err != nil {
		return err
	}
	var wanted []string
	for _, s := range shims {
		folders := *pluginPaths(&o.Ansible)[s.Type]
		if len(folders) == 0 {
			continue
		}
		text, err := s.text()
		if err != nil {
			return err
		}
		path := filepath.Join(folders[0], s.bareFile())
		// One folder may be set for several types, and several have a k8s.
		if slices.Contains(wanted, path) {
			t.say("Left out the %s %s, since %s is taken; use %s.%s", s.Type, s.Name, path, core, s.Target)
			continue
		}
		wanted = append(wanted, path)
		t.installBareName(s, path, text)
	}
	return t.removeBareNames(o.Ansible, wanted)
}

// installBareName only tells of a failure, since the full names work all the same.
func (t tree) installBareName(s shim, path string, text []byte) {
	if _, err := os.Lstat(path); err == nil && !startsWith(path, []byte(bareNameMark)) {
		t.say("Kept %s, which is not kubeplay's; the %s %s goes on using it", path, s.Type, s.Name)
	} else if err := writeFile(path, append(t.bareNameHeading(), text...)); err != nil {
		t.say("Could not write %s (%v); in place of the %s %s, use %s.%s", path, err, s.Type, s.Name, core, s.Target)
	} else {
		t.say("Wrote %s, so that the %s %s works", path, s.Type, s.Name)
	}
}

func (t tree) removeBareNames(ansible controller.Ansible, except []string) error {
	for _, folders := range pluginPaths(&ansible) {
		for _, folder := range *folders {
			for _, path := range filesIn(folder, "*.py") {
				if slices.Contains(except, path) || !startsWith(path, t.bareNameHeading()) {
					continue
				}
				if err := t.removeBareName(path); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (t tree) removeBareName(path string) error {
	if err := os.Remove(path); err != nil {
		return fmt.Errorf("%w; mend that and run this again", err)
	}
	cache := filepath.Join(filepath.Dir(path), "__pycache__")
	for _, file := range filesIn(cache, strings.TrimSuffix(filepath.Base(path), "py")+"*.pyc") {
		_ = os.Remove(file)
	}
	_ = syscall.Rmdir(cache)
	t.say("Removed %s", path)
	return nil
}

// filesIn is Glob, but the folder's own name is no pattern.
func filesIn(folder, pattern string) (paths []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if matches, _ := filepath.Match(pattern, entry.Name()); matches {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}
