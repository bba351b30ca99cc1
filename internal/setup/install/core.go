package install

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"kubeplay"
)

const core = "kubeplay.core"

// stageCore writes kubeplay.core into dir: the collection's files, the binary, its build ID and the marker.
func stageCore(dir string, o Options) error {
	if err := os.CopyFS(dir, o.Collection); err != nil {
		return err
	}
	if lacksActionRouting(o.Ansible.Version) {
		if err := stageLegacyCore(dir, o); err != nil {
			return err
		}
	}
	binary := binaryPath(dir)
	place := copyExecutable
	if o.LinkBinary {
		place = os.Symlink
	}
	if err := os.MkdirAll(filepath.Dir(binary), dirMode); err != nil {
		return err
	}
	if err := place(o.Binary, binary); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, kubeplay.BuildIDFile), []byte(o.BuildID+"\n"), fileMode); err != nil {
		return err
	}
	return writeMarker(dir, o.Version)
}

// binaryPath returns where the collection in dir keeps the binary for this platform.
func binaryPath(dir string) string {
	return filepath.Join(dir, "plugins", "bin", "kubeplay-"+runtime.GOOS+"-"+runtime.GOARCH)
}

// copyExecutable copies a file, and makes the copy executable by everyone.
func copyExecutable(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, dirMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
