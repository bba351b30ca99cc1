package install

import (
	"os"
	"path/filepath"
)

// borrowed are the folders of a collection's plugins that other collections, such as kubevirt.core, import.
var borrowed = []string{"module_utils", "doc_fragments"}

// lender is the copy of a collection that its drop-in hides.
type lender struct {
	// now is where it can be read, and link is how the drop-in's folder `plugins` will reach it after the install.
	now, link string
}

// findLender picks the copy that was, or will be, moved aside last, or else the first on Ansible's other paths.
func (t tree) findLender(name string, current owner, searchPaths []string) (lender, error) {
	number, err := t.lastAside(name)
	if err != nil {
		return lender{}, err
	}
	now := t.aside(name, number)
	if current == foreign {
		now, number = t.installed(name), number+1
	}
	if found := t.asideLender(name, now, t.aside(name, number)); isFolder(found.now) {
		return found, nil
	}
	for _, path := range searchPaths {
		folder := tree{root: path}.installed(name)
		if resolved, err := filepath.EvalSymlinks(folder); err == nil && isFolder(resolved) {
			if holder, _ := ownerOf(resolved); holder == foreign {
				return lender{now: folder, link: folder}, nil
			}
		}
	}
	return lender{}, nil
}

func (t tree) asideLender(name, now, aside string) lender {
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
		return lender{now: target, link: target}
	}
	// A relative link lets the collections path be moved or mounted elsewhere, but `..` can't climb back through a link.
	if root, err := filepath.EvalSymlinks(t.root); err == nil && resolved != filepath.Dir(tree{root: root}.installed(name)) {
		return lender{now: now, link: aside}
	}
	link, _ := filepath.Rel(filepath.Join(t.installed(name), "plugins"), aside)
	return lender{now: now, link: link}
}

// lend links the borrowed folders into a drop-in, and adds the lender's redirects for them.
func (l lender) lend(folder string, redirects routing) error {
	if l.now == "" {
		return nil
	}
	theirs, _ := readRouting(os.DirFS(l.now)) // Old collections have none.
	for _, part := range borrowed {
		for name, to := range theirs.Plugins[part] {
			if to.Redirect != "" {
				redirects.set(part, name, to)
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
