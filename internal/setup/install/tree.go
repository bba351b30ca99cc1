package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"kubeplay/internal/base/file"
)

const (
	// Collections are often installed by one user and run by another.
	dirMode  = 0o755
	fileMode = 0o644
)

// tree is one collections path.
// Its staging and backup directories are next to ansible_collections, because ansible-galaxy
// lists every directory inside that as a collection, even a hidden one.
type tree struct {
	root string
	out  io.Writer
}

// newTree returns the tree at a collections path. Its reports go to out.
func newTree(path string, out io.Writer) (tree, error) {
	root, err := filepath.Abs(path)
	if err != nil {
		return tree{}, fmt.Errorf("collections path %s: %w", path, err)
	}
	// Ansible takes the path with or without this last part.
	if filepath.Base(root) == "ansible_collections" {
		root = filepath.Dir(root)
	}
	return tree{root: root, out: out}, nil
}

// installed returns the directory from which Ansible loads a collection.
func (t tree) installed(name string) string {
	namespace, collection, _ := strings.Cut(name, ".")
	return filepath.Join(t.root, "ansible_collections", namespace, collection)
}

// stagingDir returns the directory in which an install is prepared.
func (t tree) stagingDir() string { return filepath.Join(t.root, ".kubeplay-staging") }

// staged returns the directory in which one collection is prepared.
func (t tree) staged(name string) string { return filepath.Join(t.stagingDir(), name) }

// report prints one line for the user.
func (t tree) report(format string, args ...any) {
	_, _ = fmt.Fprintf(t.out, format+"\n", args...)
}

// acquire locks the tree against other installs, and creates an empty staging
// directory. release removes that directory and unlocks.
func (t tree) acquire(ctx context.Context) (release func(), err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("another kubeplay has been installing there for a minute"))
	defer cancel()
	unlock, err := file.LockDirectory(ctx, t.root, true)
	if err == nil {
		err = cmp.Or(os.RemoveAll(t.stagingDir()), os.Mkdir(t.stagingDir(), dirMode))
		if err != nil {
			unlock()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot change the collections path %s: %w; name another with --collections-path", t.root, err)
	}
	return func() {
		_ = os.RemoveAll(t.stagingDir())
		unlock()
	}, nil
}
