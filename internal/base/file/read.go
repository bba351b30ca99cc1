// Package file reads, locks and safely rewrites a user's files, which other programs may be using.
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

// ErrTooLarge reports input past MaxSize.
var ErrTooLarge = fmt.Errorf("it is larger than the limit of %d MiB; split it into several files", MaxSize>>20)

// ErrSpecial reports a file that could wait or flow for ever.
var ErrSpecial = errors.New("a pipe or a device, not a regular file; save its text to a file")

// Read returns a file's bytes as they are. It refuses a pipe or a device, which could wait or flow for ever.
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

func openRegular(path string) (*os.File, error) {
	switch info, err := os.Stat(path); {
	case err != nil, path == os.DevNull:
	case info.IsDir():
		return nil, fmt.Errorf("%s is a directory, not a regular file; name a file in it", path)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is %w", path, ErrSpecial)
	}
	return os.Open(path) //nolint:gosec // The user names the file.
}

// ReadAll reads no further than MaxSize.
func ReadAll(input io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(input, MaxSize+1))
	if len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	return data, err
}

// ReadForRewrite is Read for a file that Replace may then create or replace.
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
