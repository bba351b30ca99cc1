package textfile

import (
	"fmt"
	"io"
	"os"
)

// MaxSize is the most bytes that one file, text or download may hold.
const MaxSize = 64 << 20

// Read returns a file's bytes as they are. It refuses a pipe or a device, which could wait or flow for ever.
func Read(path string) ([]byte, error) {
	tooLarge := fmt.Errorf("%s is larger than the limit of %d MiB", path, MaxSize>>20)
	switch info, err := os.Stat(path); {
	case err != nil, path == os.DevNull:
	case info.IsDir():
		return nil, fmt.Errorf("%s is a directory, not a regular file; name a file in it", path)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a pipe or a device, not a regular file; save its text to a file", path)
	case info.Size() > MaxSize:
		return nil, tooLarge
	}
	file, err := os.Open(path) //nolint:gosec // The user names the file.
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	// A file may hold more than its stated size.
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if len(data) > MaxSize {
		return nil, tooLarge
	}
	return data, err
}
