// Package install writes kubeplay's collections into an Ansible collections path, and takes them out again.
//
// Every step that Ansible can see is a rename, and the directories themselves are the only state,
// so running either command again finishes or undoes one that was interrupted.
package install

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"kubeplay/internal/setup/controller"
)

// Options says what to install, and where.
type Options struct {
	// Path is the directory that holds, or will hold, ansible_collections.
	Path string
	// Collection holds the files of kubeplay.core.
	Collection fs.FS
	// Binary is the executable to copy into the collection.
	Binary string
	// LinkBinary makes a symlink to Binary in place of a copy. It is for an install that ends with this process.
	LinkBinary bool
	// Version is the version of kubeplay, which the markers record.
	Version string
	// BuildID is that of Binary. The collection uses no binary that has another.
	BuildID string
	// DropIn adds the collections that redirect the incumbent's names.
	DropIn bool
	// Ansible is the one to install for. With no version, it is taken to be a recent one.
	Ansible controller.Ansible
}

// Install writes kubeplay.core into o.Path, with the drop-ins if o.DropIn is set or they are installed already. It backs up
// any other collection in their place. With drop-ins, it also writes the files for bare names into Ansible's plugin directories.
// It prints what it did to out.
func Install(ctx context.Context, o Options, out io.Writer) error {
	t, err := newTree(o.Path, out)
	if err != nil {
		return err
	}
	// The next upgrade with pip would unpack its collection over ours, and leave it with our older binary.
	if HoldsWheel(o.Path) {
		return fmt.Errorf("pip has installed kubeplay in %s, and its files must stay as they are; "+
			"use --collections-path to name a directory that Ansible searches before that one", o.Path)
	}
	if err := os.MkdirAll(t.root, dirMode); err != nil {
		return fmt.Errorf("cannot create the collections path: %w; name another with --collections-path", err)
	}
	release, err := t.acquire(ctx)
	if err != nil {
		return err
	}
	defer release()

	owners, err := t.owners()
	if err != nil {
		return err
	}
	// Everything is staged first, so that a full disk changes nothing.
	staged := []string{core}
	if err := stageCore(t.staged(core), o); err != nil {
		return fmt.Errorf("cannot write %s: %w", core, err)
	}
	for _, name := range dropIns {
		// Redirects from an earlier install are kept in step with the modules that they point at.
		if !o.DropIn && owners[name] != ownerKubeplay {
			continue
		}
		if err := t.stageDropIn(name, owners[name], o); err != nil {
			return fmt.Errorf("cannot write %s: %w", name, err)
		}
		staged = append(staged, name)
	}
	for _, name := range staged {
		if err := t.publish(name, owners[name]); err != nil {
			return fmt.Errorf("cannot install %s: %w; nothing is lost: fix that and install again, or uninstall", name, err)
		}
		t.report("Installed %s in %s", name, t.installed(name))
	}
	if len(staged) > 1 {
		return t.installBareNames(o)
	}
	return nil
}

// publish moves a staged collection into place. It replaces an earlier install of ours, and backs up anything else.
func (t tree) publish(name string, current owner) error {
	staged := t.staged(name)
	target := t.installed(name)
	if err := os.MkdirAll(filepath.Dir(target), dirMode); err != nil {
		return err
	}
	switch current {
	case ownerKubeplay:
		// An exchange leaves no moment at which a running playbook finds no collection.
		if exchange(staged, target) == nil {
			return nil
		}
		if err := t.discard(name); err != nil {
			return err
		}
	case ownerForeign:
		if err := t.backUp(name); err != nil {
			return err
		}
	case ownerNone:
	}
	return os.Rename(staged, target)
}

// discard moves one of our installed collections into the staging directory, which is deleted at the end.
// Deleting it in place could be interrupted, and leave a part of it with no marker.
func (t tree) discard(name string) error {
	return os.Rename(t.installed(name), t.staged(name)+".old")
}

// IsInstalledIn reports whether Install has written kubeplay.core into a collections path.
func IsInstalledIn(path string) bool {
	_, marked := readMarker(tree{root: path}.installed(core))
	return marked
}

// HoldsWheel reports whether pip has installed kubeplay in a directory.
func HoldsWheel(path string) bool {
	records, _ := fs.Glob(os.DirFS(path), "kubeplay-*.dist-info/RECORD")
	return len(records) > 0
}

// Uninstall removes the collections and the bare-name files that Install wrote for o.Path, and restores the collections that
// Install backed up. It prints what it did to out.
func Uninstall(ctx context.Context, o Options, out io.Writer) error {
	t, err := newTree(o.Path, out)
	if err != nil {
		return err
	}
	if err := t.removeBareNames(o.Ansible, nil); err != nil {
		return err
	}
	if _, err := os.Stat(t.root); os.IsNotExist(err) {
		t.report("Nothing of kubeplay's is installed in %s", t.root)
		return nil
	}
	release, err := t.acquire(ctx)
	if err != nil {
		return err
	}
	defer release()

	owners, err := t.owners()
	if err != nil {
		return err
	}
	found := false
	for _, name := range collections {
		found = found || owners[name] == ownerKubeplay
		if err := t.uninstallCollection(name, owners[name]); err != nil {
			return fmt.Errorf("cannot uninstall %s: %w; nothing is lost: fix that and uninstall again", name, err)
		}
	}
	if !found {
		t.report("Nothing of kubeplay's is installed in %s", t.root)
	}
	return nil
}

// uninstallCollection removes a collection if it is ours, and restores its backup unless a foreign copy is in the way.
func (t tree) uninstallCollection(name string, current owner) error {
	if current == ownerKubeplay {
		if err := t.discard(name); err != nil {
			return err
		}
		t.report("Removed %s", t.installed(name))
		// Rmdir fails, as it should, for a namespace that holds other collections or is a symlink.
		_ = syscall.Rmdir(filepath.Dir(t.installed(name)))
	}
	return t.restore(name, current != ownerForeign)
}
