// Package install writes kubeplay's collections into an Ansible collections path, and takes them out again.
//
// Every step that Ansible can see is a rename, and the folders themselves are the only state,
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
	// Path is the folder that holds, or will hold, ansible_collections.
	Path string
	// Collection holds the files of kubeplay.core.
	Collection fs.FS
	// Binary is the executable to copy into the collection.
	Binary string
	// LinkProgram links to the program instead, for an install that does not outlast it.
	LinkProgram bool
	Version     string
	// DropIn adds the collections that redirect the incumbent's names.
	DropIn bool
	// Ansible is the one to install for. With no version, it is taken to be a recent one.
	Ansible controller.Ansible
}

// Install writes the collections, and tells out what it did.
func Install(ctx context.Context, o Options, out io.Writer) error {
	t, err := newTree(o.Path, out)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(t.root, folderMode); err != nil {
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
		if !o.DropIn && owners[name] != ours {
			continue
		}
		if err := t.stageDropIn(name, owners[name], o); err != nil {
			return fmt.Errorf("cannot write %s: %w", name, err)
		}
		staged = append(staged, name)
	}
	for _, name := range staged {
		if err := t.publish(name, owners[name]); err != nil {
			return fmt.Errorf("cannot install %s: %w; nothing is lost: mend that and install again, or uninstall", name, err)
		}
		t.say("Installed %s in %s", name, t.installed(name))
	}
	if len(staged) > 1 {
		return t.installBareNames(o)
	}
	return nil
}

func (t tree) publish(name string, current owner) error {
	staged := t.staged(name)
	target := t.installed(name)
	if err := os.MkdirAll(filepath.Dir(target), folderMode); err != nil {
		return err
	}
	switch current {
	case ours:
		// An exchange leaves no moment at which a running playbook finds no collection.
		if exchange(staged, target) == nil {
			return nil
		}
		if err := t.retire(name); err != nil {
			return err
		}
	case foreign:
		if err := t.moveAside(name); err != nil {
			return err
		}
	case nobody:
	}
	return os.Rename(staged, target)
}

// retire moves our own collection among the staged files, which are deleted at the end.
// Deleting it in place could be interrupted, leaving a part with no marker.
func (t tree) retire(name string) error {
	return os.Rename(t.installed(name), t.staged(name)+".old")
}

// IsInstalledIn says whether kubeplay.core was installed in a collections path.
func IsInstalledIn(path string) bool {
	_, marked := readMarker(tree{root: path}.installed(core))
	return marked
}

// Uninstall removes what Install wrote for o.Path, and puts back what it moved aside.
func Uninstall(ctx context.Context, o Options, out io.Writer) error {
	t, err := newTree(o.Path, out)
	if err != nil {
		return err
	}
	if err := t.removeBareNames(o.Ansible, nil); err != nil {
		return err
	}
	if _, err := os.Stat(t.root); os.IsNotExist(err) {
		t.say("Nothing of kubeplay's is installed in %s", t.root)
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
		found = found || owners[name] == ours
		if err := t.withdraw(name, owners[name]); err != nil {
			return fmt.Errorf("cannot uninstall %s: %w; nothing is lost: mend that and uninstall again", name, err)
		}
	}
	if !found {
		t.say("Nothing of kubeplay's is installed in %s", t.root)
	}
	return nil
}

func (t tree) withdraw(name string, current owner) error {
	if current == ours {
		if err := t.retire(name); err != nil {
			return err
		}
		t.say("Removed %s", t.installed(name))
		// Rmdir spares a namespace that holds other collections, or is a link.
		_ = syscall.Rmdir(filepath.Dir(t.installed(name)))
	}
	return t.putBack(name, current != foreign)
}
