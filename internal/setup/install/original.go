package install

import (
	"os"
	"path/filepath"
)

// importedFolders are the folders of a collection's plugins that other collections, such as kubevirt.core, import.
var importedFolders = []string{"module_utils", "doc_fragments"}

// original is the copy of a collection that its drop-in hides.
type original struct {
	// now is where it can be read, and link is how the drop-in's folder `plugins` will reach it after the install.
	now, link string
}

// findOriginal picks the copy that was, or will be, moved aside last, or else the first on Ansible's other paths.
func (t tree) findOriginal(name string, current owner, searchPaths []string) (original, error) {
	number, err := t.lastAside(name)
	if err != nil {
		return original{}, err
	}
	now := t.aside(name, number)
	if current == foreign {
		now = t.installed(name)
		number = number + 1
	}
	if found := t.asideOriginal(name, now, t.aside(name, number)); isFolder(found.now) {
		return found, nil
	}
	for _, path := range searchPaths {
		folder := tree{root: path}.installed(name)
		if resolved, err := filepath.EvalSymlinks(folder); err == nil && isFolder(resolved) {
			if holder, _ := ownerOf(resolved); holder == foreign {
				return original{now: folder, link: folder}, nil
			}
		}
	}
	return original{}, nil
}

func (t tree) asideOriginal(name, now, aside string) original {
	namespace := filepath.Dir(t.installed(name))
	resolved, err := filepath.EvalSymlinks(namespace)
	if err != nil {
		resolved = namespace
	}
	// A relative link that is moved aside leads nowhere from there.
	if target, err := os.Readlink(now); err == nil {
		if !filepath.IsAbs(target) {
			target = filepath.Join(resolved, target)
		}
		return original{now: target, link: target}
	}
	// A relative link lets the collections path be moved or mounted elsewhere, but `..` can't climb back through a link.
	if root, err := filepath.EvalSymlinks(t.root); err == nil && resolved != filepath.Dir(tree{root: root}.installed(name)) {
		return original{now: now, link: aside}
	}
	link, _ := filepath.Rel(filepath.Join(t.installed(name), "plugins"), aside)
	return original{now: now, link: link}
}

// linkInto links the imported folders into a drop-in, and adds the original's redirects for them.
func (l original) linkInto(folder string, redirects routing) error {
	if l.now == "" {
		return nil
	}
	theirs, _ := readRouting(os.DirFS(l.now)) // Old collections have none.
	for _, part := range importedFolders {
		for name, to := range theirs.Plugins[part] {
			if to.Redirect != "" {
				redirects.set(part, name, route{Redirect: to.Redirect})
			}
		}
		if !isFolder(filepath.Join(l.now, "plugins", part)) {
			continue
		}
		if err := os.MkdirAll(filepath.Join(folder, "plugins"), folderMode); err != nil {
			return err
		}
		if err := os.Symlink(filepath.Join(l.link, "plugins", part), filepath.Join(folder, "plugins", part)); err != nil {
			return err
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
