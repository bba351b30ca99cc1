// Package file reads, locks and safely rewrites a user's files, which other processes may be using.
package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// MaxSize is the most bytes that one file, text or download may hold.
const MaxSize = 64 << 20

// MaxTotalSize is the most bytes that all of a task's manifests may hold.
const MaxTotalSize = 4 * MaxSize

// ErrTooLarge reports input that is larger than MaxSize.
var ErrTooLarge = fmt.Errorf("it is larger than the limit of %d MiB; split it into several files", MaxSize>>20)

// ErrSpecial reports a pipe or a device, where a read could block or never end.
var ErrSpecial = errors.New("a pipe or a device, not a regular file; save its text to a file")

// Read returns a file's content. It rejects a file that is larger than MaxSize, and a pipe or a device other than /dev/null.
func Read(path string) ([]byte, error) {
	file, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := ReadAll(file)
	if errors.Is(err, ErrTooLarge) {
		err = fmt.Errorf("%s is larger than the limit of %d MiB", path, MaxSize>>20)
	}
	return data, err
}

// openRegular opens a regular file or /dev/null. It checks the type first, because opening a pipe can block.
func openRegular(path string) (*os.File, error) {
	// If Stat fails, Open reports the cause.
	if info, err := os.Stat(path); err == nil && path != os.DevNull {
		if info.IsDir() {
			return nil, fmt.Errorf("%s is a directory, not a regular file; name a file in it", path)
		}
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is %w", path, ErrSpecial)
		}
	}
	return os.Open(path) //nolint:gosec // The user names the file.
}

// ReadAll is io.ReadAll, but stops with ErrTooLarge once the input exceeds MaxSize.
func ReadAll(input io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(input, MaxSize+1))
	if len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	return data, err
}

// ReadForRewrite is Read for a file that Replace may then create or replace. A missing file is no error.
func ReadForRewrite(path string) (data []byte, found bool, err error) {
	if path == os.DevNull { // A rewrite would put a file in its place.
		return nil, false, fmt.Errorf("%s is not a regular file", path)
	}
	data, err = Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	return data, err == nil, err
}
