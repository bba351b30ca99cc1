package kubeplay

import (
	"io/fs"
	"os"
	"path"
	"testing"
)

func TestEveryPluginIsEmbedded(t *testing.T) {
	err := fs.WalkDir(os.DirFS("."), "plugins", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name == "plugins/bin" || path.Base(name) == "__pycache__" {
			return fs.SkipDir
		}
		if _, err := fs.Stat(Collection, name); err != nil && !entry.IsDir() {
			t.Errorf("no pattern in collection.go matches %s", name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
