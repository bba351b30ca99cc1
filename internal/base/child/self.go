package child

import (
	"fmt"
	"os"
)

// startPath is where this binary was when it started. An install may move or replace it later.
var startPath, errStartPath = os.Executable()

// Self returns a path that runs this same binary, for as long as this process lives.
// Without /proc, as on macOS, a binary that was replaced gives the path of its replacement.
func Self() (string, error) {
	if errStartPath != nil {
		return "", fmt.Errorf("kubeplay cannot find its own binary: %w", errStartPath)
	}
	link := fmt.Sprintf("/proc/%d/exe", os.Getpid())
	running, err := os.Stat(link)
	if err == nil && !isAt(startPath, running) {
		return link, nil
	}
	return startPath, nil
}

// isAt reports whether a path leads to the file.
func isAt(path string, file os.FileInfo) bool {
	found, err := os.Stat(path)
	return err == nil && os.SameFile(found, file)
}
