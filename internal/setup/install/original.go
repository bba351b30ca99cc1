package install

import (
	"os"
	"path/filepath"
)

// importedDirs are the plugin directories that other collections, such as kubevirt.core, import from.
var importedDirs = []string{"module_utils", "doc_fragments"}

// original is the copy of a collection that its drop-in hides.
type original struct {
	// currentDir is where it can be read during the install. It is "" if there is no original.
	currentDir string
	// linkTarget is the path by which the drop-in's `plugins` directory reaches it after the install.
	linkTarget string
}

// findOriginal returns the copy that a drop-in will hide, or the zero value if there is none.
// That is the newest backup, counting the one that this install will make, or else the first foreign copy on searchPaths.
func (t tree) findOriginal(name string, current owner, searchPaths []string) (original, error) {
	number, err := t.lastBackupNumber(name)
	if err != nil {
		return original{}, err
	}
	currentDir := t.backupPath(name, number)
	if current == ownerForeign {
		currentDir = t.installed(name)
		number++
	}
	if found := t.backedUpOriginal(name, currentDir, t.backupPath(name, number)); isDir(found.currentDir) {
		return found, nil
	}
	for _, path := range searchPaths {
		dir := tree{root: path}.installed(name)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && isDir(resolved) {
			if found, _ := ownerOf(resolved); found == ownerForeign {
				return original{currentDir: dir, linkTarget: dir}, nil
			}
		}
	}
	return original{}, nil
}

// backedUpOriginal says where to read a replaced collection now, and which symlink target reaches it once the install
// has moved it from currentDir to backup.
func (t tree) backedUpOriginal(name, currentDir, backup string) original {
	namespace := filepath.Dir(t.installed(name))
	resolved, err := filepath.EvalSymlinks(namespace)
	if err != nil {
		resolved = namespace
	}
	// A relative symlink dangles once it is moved aside, so link to its target.
	if target, err := os.Readlink(currentDir); err == nil {
		if !filepath.IsAbs(target) {
			target = filepath.Join(resolved, target)
		}
		return original{currentDir: target, linkTarget: target}
	}
	// A relative link lets the collections path be moved or mounted elsewhere, but `..` cannot leave a namespace
	// directory that is itself a symlink. That case gets an absolute link.
	if root, err := filepath.EvalSymlinks(t.root); err == nil && resolved != filepath.Dir(tree{root: root}.installed(name)) {
		return original{currentDir: currentDir, linkTarget: backup}
	}
	linkTarget, _ := filepath.Rel(filepath.Join(t.installed(name), "plugins"), backup)
	return original{currentDir: currentDir, linkTarget: linkTarget}
}

// linkInto symlinks the importedDirs of o, the collection that a drop-in hides, into the drop-in in dir.
// It adds o's redirects for those directories to redirects. It does nothing if the drop-in hides no collection.
func (o original) linkInto(dir string, redirects routing) error {
	if o.currentDir == "" {
		return nil
	}
	originalRoutes, _ := readRouting(os.DirFS(o.currentDir)) // Old collections have none.
	for _, part := range importedDirs {
		for name, to := range originalRoutes.Plugins[part] {
			if to.Redirect != "" {
				redirects.set(part, name, route{Redirect: to.Redirect})
			}
		}
		if !isDir(filepath.Join(o.currentDir, "plugins", part)) {
			continue
		}
		if err := os.MkdirAll(filepath.Join(dir, "plugins"), dirMode); err != nil {
			return err
		}
		if err := os.Symlink(filepath.Join(o.linkTarget, "plugins", part), filepath.Join(dir, "plugins", part)); err != nil {
			return err
		}
	}
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
