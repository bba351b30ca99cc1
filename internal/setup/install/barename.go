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

// bareNameHeaderPrefix starts each file that provides a bare name: a plugin's name without a collection, such as `k8s`.
// No collection can provide such a name, so these files go on Ansible's plugin paths.
const bareNameHeaderPrefix = "# Written by `kubeplay install --drop-in` for "

// pluginPaths returns pointers to the lists of directories that Ansible searches for a bare name, by plugin type.
func pluginPaths(ansible *controller.Ansible) map[string]*[]string {
	return map[string]*[]string{
		"action":     &ansible.ActionPlugins,
		"connection": &ansible.ConnectionPlugins,
		"filter":     &ansible.FilterPlugins,
		"inventory":  &ansible.InventoryPlugins,
		"lookup":     &ansible.LookupPlugins,
	}
}

// bareNameHeader returns the first line of this tree's bare-name files.
// It names the tree, so that an uninstall leaves the files of other trees alone.
func (t tree) bareNameHeader() []byte {
	return fmt.Appendf(nil, "%s%q.\n", bareNameHeaderPrefix, t.root)
}

// fileHasPrefix reports whether path is a regular file that starts with header.
// It is false for a symlink, since we never write one.
func fileHasPrefix(path string, header []byte) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, err := os.ReadFile(path)
	return err == nil && bytes.HasPrefix(text, header)
}

// installBareNames writes the bare-name files that this Ansible needs, each into the first plugin directory of its type.
// It removes those that were written for another version of Ansible.
func (t tree) installBareNames(o Options) error {
	shims, err := bareShims(o)
	if err != nil {
		return err
	}
	var desired []string
	for _, s := range shims {
		dirs := *pluginPaths(&o.Ansible)[s.Type]
		if len(dirs) == 0 {
			continue
		}
		text, err := s.text()
		if err != nil {
			return err
		}
		path := filepath.Join(dirs[0], s.bareFile())
		// One directory may be configured for several plugin types, and several types have a plugin named k8s.
		if slices.Contains(desired, path) {
			t.report("Left out the %s %s, since %s is taken; use %s.%s", s.Type, s.Name, path, core, s.Target)
			continue
		}
		desired = append(desired, path)
		t.installBareName(s, path, text)
	}
	return t.removeBareNames(o.Ansible, desired)
}

// installBareName writes one bare-name file, unless a file of the user's is in its place.
// A failure is only printed, since the fully qualified names still work.
func (t tree) installBareName(s shim, path string, text []byte) {
	if _, err := os.Lstat(path); err == nil && !fileHasPrefix(path, []byte(bareNameHeaderPrefix)) {
		t.report("Kept %s, which is not kubeplay's; the %s %s goes on using it", path, s.Type, s.Name)
		return
	}
	if err := writeFile(path, append(t.bareNameHeader(), text...)); err != nil {
		t.report("Could not write %s (%v); in place of the %s %s, use %s.%s", path, err, s.Type, s.Name, core, s.Target)
		return
	}
	t.report("Wrote %s, so that the %s %s works", path, s.Type, s.Name)
}

// removeBareNames removes this tree's bare-name files from all of Ansible's plugin directories, other than the paths in except.
func (t tree) removeBareNames(ansible controller.Ansible, except []string) error {
	for _, dirs := range pluginPaths(&ansible) {
		for _, dir := range *dirs {
			for _, path := range filesIn(dir, "*.py") {
				if slices.Contains(except, path) || !fileHasPrefix(path, t.bareNameHeader()) {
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

// removeBareName removes one bare-name file and the bytecode that Python cached for it.
func (t tree) removeBareName(path string) error {
	if err := os.Remove(path); err != nil {
		return fmt.Errorf("%w; fix that and run this again", err)
	}
	cache := filepath.Join(filepath.Dir(path), "__pycache__")
	for _, file := range filesIn(cache, strings.TrimSuffix(filepath.Base(path), "py")+"*.pyc") {
		_ = os.Remove(file)
	}
	_ = syscall.Rmdir(cache)
	t.report("Removed %s", path)
	return nil
}

// filesIn returns the paths in dir whose names match pattern. Unlike filepath.Glob, it does not treat dir itself as a pattern.
func filesIn(dir, pattern string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if matches, _ := filepath.Match(pattern, entry.Name()); matches {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
