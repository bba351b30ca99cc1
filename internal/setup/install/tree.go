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
	folderMode = 0o755
	fileMode   = 0o644
)

// tree is one collections path. Its working folders lie beside ansible_collections,
// because ansible-galaxy lists every folder inside as a collection, even a hidden one.
type tree struct {
	root string
	out  io.Writer
}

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

func (t tree) installed(name string) string {
	namespace, collection, _ := strings.Cut(name, ".")
	return filepath.Join(t.root, "ansible_collections", namespace, collection)
}

func (t tree) staging() string { return filepath.Join(t.root, ".kubeplay-staging") }

func (t tree) staged(name string) string { return filepath.Join(t.staging(), name) }

func (t tree) say(format string, args ...any) {
	_, _ = fmt.Fprintf(t.out, format+"\n", args...)
}

// acquire keeps other installs out of the tree, and gives this one an empty staging folder.
func (t tree) acquire(ctx context.Context) (release func(), err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("another kubeplay has been installing there for a minute"))
	defer cancel()
	unlock, err := file.LockDirectory(ctx, t.root, true)
	if err == nil {
		err = cmp.Or(os.RemoveAll(t.staging()), os.Mkdir(t.staging(), folderMode))
		if err != nil {
			unlock()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot change the collections path %s: %w; name another with --collections-path", t.root, err)
	}
	return func() {
		_ = os.RemoveAll(t.staging())
		unlock()
	}, nil
}
