package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"kubeplay/internal/pod"
)

// Get copies a file or directory out of a container, and returns what changed. Names are chosen as in Put.
func Get(ctx context.Context, c pod.Container, remotePath, localPath string, options Options) ([]Change, error) {
	r := options.remoteFor(c)
	var found []Entry
	resolved, err := r.resolve(ctx, remotePath)
	if err == nil {
		found, err = r.stat(ctx, true, resolved[0])
	}
	_, err = r.stripProcRoot(nil, err)
	if err != nil {
		return nil, getError(c, remotePath, err)
	}
	if found[0].Kind == Absent {
		return nil, fmt.Errorf("%s does not exist in remote pod filesystem", remotePath)
	}
	changes, err := r.stripProcRoot(r.get(ctx, resolved[0], nestedName(remotePath), found[0], localPath, options))
	return changes, getError(c, remotePath, err)
}

// get copies source, which is at remotePath, to localPath. If localPath is a directory, the source goes into it as name.
func (r *remote) get(ctx context.Context, remotePath, name string, source Entry, localPath string, options Options) ([]Change, error) {
	if source.Kind == Special {
		return nil, errors.New("it is neither a regular file nor a directory")
	}
	if source.Mode != Unknown {
		source.Mode &= 0o777
	}
	if info, err := os.Stat(localPath); err == nil && info.IsDir() || isDirectoryPath(localPath) {
		localPath = childPath(localPath, name)
	}
	before, err := localEntry(os.Stat(localPath))
	if err != nil {
		return nil, err
	}
	change := Change{Path: localPath, Before: before, After: source}
	if err := change.checkConflict(); err != nil {
		return nil, err
	}
	if source.Kind == Directory {
		// "directory/" means only the directory's contents.
		return r.getDirectory(ctx, remotePath, change, name == ".", options)
	}
	return r.getFile(ctx, remotePath, change, options)
}

// localEntry converts the result of a Stat or Lstat to an Entry. A path that does not exist is no error.
func localEntry(info fs.FileInfo, err error) (Entry, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return absent, nil
	}
	if err != nil {
		return absent, err
	}
	return entryOf(info), nil
}

// getFile downloads a file if its content differs from the local one's, and otherwise only corrects the mode.
// It returns no change if both already match. A dry run returns the change without making it.
func (r *remote) getFile(ctx context.Context, remotePath string, change Change, options Options) ([]Change, error) {
	initial := change.After.Mode & 0o777
	if change.After.Mode == Unknown {
		initial = 0o666
	}
	change.After.Mode = options.modeFor(change.After, change.Before)
	change.Rewritten = true
	// A file of /proc claims to be empty.
	if change.After.Size == 0 {
		change.After.Size = Unknown
	}
	if mayEqual(change.Before, change.After) {
		remoteSums, err := r.checksums(ctx, remotePath)
		if err != nil {
			return nil, err
		}
		localSum, err := checksum(opener(change.Path))
		change.Rewritten = err != nil || localSum != remoteSums[0]
	}
	var err error
	switch {
	case !change.isNeeded():
		return nil, nil
	case options.DryRun:
	case change.Rewritten:
		err = withDirectory(filepath.Dir(change.Path), func() error {
			return download(ctx, r.Container, remotePath, change.Path, change.After.Mode, initial)
		})
	default:
		err = os.Chmod(change.Path, change.After.Mode.fileMode())
	}
	return []Change{change}, err
}

// getDirectory downloads a directory as a tar archive, and unpacks what differs into top.Path.
// With contentsOnly, an existing destination keeps its own mode.
func (r *remote) getDirectory(ctx context.Context, remotePath string, top Change, contentsOnly bool, options Options) ([]Change, error) {
	if !r.tools["tar"] {
		return nil, errNoTar
	}
	var changes []Change
	err := withRetries(func() (err error) {
		changes, err = unpackInto(ctx, top, contentsOnly, options, func(read func(io.Reader) error) error {
			return runPipeline(func(archive io.Writer) error { return r.archive(ctx, remotePath, archive) }, read)
		})
		return err
	})
	return changes, err
}

// archive writes a directory of the container to output as a tar archive. Files that tar skipped harmlessly are only a warning.
func (r *remote) archive(ctx context.Context, directory string, output io.Writer) error {
	var stderr pod.Capture
	get := script{name: "get-directory", args: []string{operand(directory)}, stdout: output, stderr: &stderr, watchesStdin: true}
	_, err := get.run(ctx, r.Container)
	if failed, ok := errors.AsType[*exitError](err); ok {
		return r.acceptSkipped(ctx, directory, failed, stderr.Take())
	}
	return err
}

// withDirectory creates a directory and its parents, and runs work. If that fails, it removes the directories that it created.
func withDirectory(dir string, work func() error) error {
	var made []string
	for path := filepath.Clean(dir); path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		made = append(made, path)
	}
	err := os.MkdirAll(dir, 0o777)
	if err == nil {
		err = work()
	}
	if err != nil {
		for _, path := range made {
			_ = os.Remove(path)
		}
	}
	return err
}
