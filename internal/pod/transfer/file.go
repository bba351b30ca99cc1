package transfer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"kubeplay/internal/base/file"
	"kubeplay/internal/pod"
)

// PutFile copies one regular file to exactly remotePath, in one exec. A file that is replaced keeps its mode.
func PutFile(ctx context.Context, c pod.Container, localPath, remotePath string) error {
	info, err := os.Stat(localPath)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", localPath)
	}
	file, err := os.Open(localPath)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = writeRemote(ctx, c, file, remotePath, Entry{Size: info.Size(), Mode: Unknown})
	return putError(c, remotePath, err)
}

// GetFile copies one regular file to exactly localPath, in one exec. A file that is replaced keeps its mode.
func GetFile(ctx context.Context, c pod.Container, remotePath, localPath string) error {
	mode := Mode(Unknown)
	if info, err := os.Stat(localPath); err == nil {
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", localPath)
		}
		mode = entryOf(info).Mode
	}
	return getError(c, remotePath, download(ctx, c, remotePath, localPath, mode, 0o666))
}

// putError adds the destination to the error of a copy into a container. It returns nil for nil.
func putError(c pod.Container, path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("Failed to copy to %s in %s: %w", path, c, err)
}

// getError adds the source to the error of a copy out of a container. It returns nil for nil.
func getError(c pod.Container, path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("Failed to copy %s from %s: %w", path, c, err)
}

// writeRemote writes content to a file in the container, with the size, mode and owner of want.
// modeSet is false if a mode was to be set and the image has no chmod.
func writeRemote(ctx context.Context, c pod.Container, content io.Reader, path string, want Entry) (modeSet bool, err error) {
	mode := ""
	mask := ""
	if want.Mode != Unknown {
		mode = want.Mode.String()
		mask = (0o777 &^ (want.Mode | 0o600)).String()
	}
	// An image with no rm reuses one temporary file for each path, whose name comes from this sum.
	sum := sha256.Sum256([]byte(path))
	var stdout tailWriter
	put := script{name: "put-file", stdout: &stdout, args: []string{
		operand(path), parentPath(path), strconv.FormatInt(want.Size, 10), mode, mask, want.owner,
		stageName(), fmt.Sprintf("%s%x", stagePrefix, sum[:8]),
	}}
	if want.Size > 0 {
		put.stdin = io.LimitReader(content, want.Size)
	}
	_, err = put.run(ctx, c)
	return !strings.Contains(string(stdout), "no-chmod"), err
}

// readRemote copies a file of the container to a writer. It fails unless as many bytes arrived as the container read.
func readRemote(ctx context.Context, c pod.Container, path string, to io.Writer) error {
	counted := &countingWriter{Writer: to}
	message, err := script{name: "get-file", args: []string{operand(path)}, stdout: counted, watchesStdin: true}.run(ctx, c)
	if err != nil {
		return err
	}
	sent, err := strconv.ParseInt(message[strings.LastIndexByte(message, '\n')+1:], 10, 64)
	if err != nil {
		return errors.New("the stream ended before the container gave the file's size")
	}
	if sent != counted.bytes {
		return fmt.Errorf("%d bytes arrived, but the container sent %d", counted.bytes, sent)
	}
	return nil
}

// countingWriter counts the bytes that are written through it.
type countingWriter struct {
	io.Writer
	bytes int64
}

func (c *countingWriter) Write(data []byte) (int, error) {
	n, err := c.Writer.Write(data)
	c.bytes += int64(n)
	return n, err
}

// download copies a file of the container to a temporary file, and then renames that to localPath.
// The file gets mode, or if that is Unknown, initial less the umask.
func download(ctx context.Context, c pod.Container, remotePath, localPath string, mode, initial Mode) error {
	localPath = file.FollowLinks(localPath)
	dir, _ := filepath.Split(localPath)
	part := dir + stageName()
	defer os.Remove(part)
	err := withRetries(func() error {
		_ = os.Remove(part)
		return createFile(os.OpenFile, part, mode, initial, func(file io.Writer) error { return readRemote(ctx, c, remotePath, file) })
	})
	if err != nil {
		return err
	}
	return os.Rename(part, localPath)
}

// createFile creates a new file through open, and has fill write its content. The file is private until it gets mode.
// If mode is Unknown, it is created with initial less the umask.
func createFile(open func(string, int, os.FileMode) (*os.File, error), name string, mode, initial Mode, fill func(io.Writer) error) error {
	if mode != Unknown {
		initial = 0o600
	}
	file, err := open(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, initial.fileMode().Perm())
	if err != nil {
		return err
	}
	err = fill(file)
	if err == nil && mode != Unknown {
		err = file.Chmod(mode.fileMode())
	}
	return errors.Join(err, file.Close())
}
