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

// Get copies a file or folder out of a container, and returns what changed. Names are chosen as in Put.
func Get(ctx context.Context, c pod.Container, remotePath, localPath string, options Options) ([]Change, error) {
	r := options.remoteFor(c)
	var found []Entry
	places, err := r.resolve(ctx, remotePath)
	if err == nil {
		found, err = r.survey(ctx, true, places[0])
	}
	_, err = r.asInTarget(nil, err)
	if err != nil {
		return nil, failedOutOf(c, remotePath, err)
	} else if found[0].Kind == Absent {
		return nil, fmt.Errorf("%s does not exist in remote pod filesystem", remotePath)
	}
	changes, err := r.asInTarget(r.get(ctx, places[0], nestedName(remotePath), found[0], localPath, options))
	return changes, failedOutOf(c, remotePath, err)
}

// get takes the name that the source has inside an existing folder.
func (r *remote) get(ctx context.Context, remotePath, name string, source Entry, localPath string, options Options) ([]Change, error) {
	if source.Kind == Special {
		return nil, errors.New("it is neither a regular file nor a folder")
	}
	if source.Mode != Unknown {
		source.Mode &= 0o777
	}
	if info, err := os.Stat(localPath); err == nil && info.IsDir() || isFolderName(localPath) {
		localPath = child(localPath, name)
	}
	before, err := localEntry(os.Stat(localPath))
	if err != nil {
		return nil, err
	}
	change := Change{Path: localPath, Before: before, After: source}
	if err := change.conflict(); err != nil {
		return nil, err
	}
	if source.Kind == Directory {
		// "folder/" means only what the folder holds.
		return r.getFolder(ctx, remotePath, change, name == ".", options)
	}
	return r.getFile(ctx, remotePath, change, options)
}

func localEntry(info fs.FileInfo, err error) (Entry, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return absent, nil
	} else if err != nil {
		return absent, err
	}
	return entryOf(info), nil
}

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
		theirs, err := r.checksums(ctx, remotePath)
		if err != nil {
			return nil, err
		}
		ours, err := checksum(opener(change.Path))
		change.Rewritten = err != nil || ours != theirs[0]
	}
	var err error
	switch {
	case !change.needed():
		return nil, nil
	case options.DryRun:
	case change.Rewritten:
		err = inFolder(filepath.Dir(change.Path), func() error {
			return download(ctx, r.Container, remotePath, change.Path, change.After.Mode, initial)
		})
	default:
		err = os.Chmod(change.Path, change.After.Mode.fileMode())
	}
	return []Change{change}, err
}

func (r *remote) getFolder(ctx context.Context, remotePath string, top Change, keepTop bool, options Options) (changes []Change, err error) {
	if !r.tools["tar"] {
		return nil, errNoTar
	}
	err = withRetries(func() error {
		changes, err = unpackInto(ctx, top, keepTop, options, func(read func(io.Reader) error) error {
			return piped(func(archive io.Writer) error { return r.archive(ctx, remotePath, archive) }, read)
		})
		return err
	})
	return changes, err
}

// archive writes a directory as a tar archive.
func (r *remote) archive(ctx context.Context, directory string, output io.Writer) error {
	var stderr pod.Capture
	_, err := script{name: "get-folder", args: []string{operand(directory)}, stdout: output, stderr: &stderr, watchesStdin: true}.run(ctx, r.Container)
	if failed, ok := errors.AsType[*exitError](err); ok {
		return r.acceptSkipped(ctx, directory, failed, stderr.Take())
	}
	return err
}

// inFolder makes a folder and its parents for the work, and takes them away again if that fails.
func inFolder(folder string, work func() error) error {
	var made []string
	for path := filepath.Clean(folder); path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		made = append(made, path)
	}
	err := os.MkdirAll(folder, 0o777)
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
