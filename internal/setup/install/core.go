package install

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
)

const core = "kubeplay.core"

func stageCore(folder string, o Options) error {
	if err := os.CopyFS(folder, o.Collection); err != nil {
		return err
	}
	if lacksActionRouting(o.Ansible.Version) {
		if err := stageLegacyCore(folder, o); err != nil {
			return err
		}
	}
	program := programIn(folder)
	place := copyProgram
	if o.LinkProgram {
		place = os.Symlink
	}
	if err := os.MkdirAll(filepath.Dir(program), folderMode); err != nil {
		return err
	}
	if err := place(o.Binary, program); err != nil {
		return err
	}
	return writeMarker(folder, o.Version)
}

func programIn(folder string) string {
	return filepath.Join(folder, "plugins", "bin", "kubeplay-"+runtime.GOOS+"-"+runtime.GOARCH)
}

func copyProgram(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, folderMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
