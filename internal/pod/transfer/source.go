package transfer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"kubeplay/internal/base/notice"
)

// Source is what goes into a container: a local path, content, or a file whose content is already in memory.
type Source struct {
	Path    string
	Content *[]byte
}

// item is one path of a source.
type item struct {
	Change
	// name is relative to the source, which is itself ".".
	name string
	open func() (io.ReadCloser, error)
}

// items lists the source, each directory before its contents. Only a link that is the source itself is followed.
func (s Source) items(ctx context.Context) ([]item, error) {
	root := item{name: ".", open: opener(s.Path), Change: Change{After: Entry{Kind: File, Mode: 0o600}}}
	if s.Path != "" || s.Content == nil {
		info, err := os.Stat(s.Path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s does not exist in local filesystem", s.Path)
		}
		if err != nil {
			return nil, err
		}
		if err := unix.Access(s.Path, unix.R_OK); err != nil {
			return nil, notice.WithHint(fmt.Errorf("%s not readable", s.Path), "The user that runs the task may not read it: %v.", err)
		}
		root.After = entryOf(info)
	}
	if s.Content != nil {
		root.After.Size = int64(len(*s.Content))
		root.open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(*s.Content)), nil }
	}
	switch root.After.Kind {
	case File:
		return []item{root}, nil
	case Directory:
		return s.appendDirectory(ctx, []item{root}, ".")
	default:
		return nil, fmt.Errorf("%s is neither a regular file nor a directory", s.Path)
	}
}

// appendDirectory appends everything below dir, which is relative to the source, to items.
// It doesn't use fs.WalkDir, which rejects names that aren't UTF-8.
func (s Source) appendDirectory(ctx context.Context, items []item, dir string) ([]item, error) {
	found, err := os.ReadDir(childPath(s.Path, dir))
	if err != nil {
		return nil, err
	}
	for _, entry := range found {
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		name := path.Join(dir, entry.Name())
		next := item{name: name, open: opener(childPath(s.Path, name)), Change: Change{After: entryOf(info)}}
		switch next.After.Kind {
		case Special:
			warnSpecial(ctx, childPath(s.Path, name))
		case Directory:
			items, err = s.appendDirectory(ctx, append(items, next), name)
		case Link:
			next.After.Target, err = os.Readlink(childPath(s.Path, name))
			items = append(items, next)
		default:
			items = append(items, next)
		}
		if err != nil {
			return nil, err
		}
	}
	return items, ctx.Err()
}

func opener(path string) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return os.Open(path) }
}

func warnSpecial(ctx context.Context, path string) {
	notice.Warn(ctx, "%s was left out, since it is not a regular file, a directory or a link.", path)
}
