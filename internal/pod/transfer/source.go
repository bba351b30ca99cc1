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

// items lists the source, each folder before what it holds. Only a link that is the source itself is followed.
func (s Source) items(ctx context.Context) ([]item, error) {
	root := item{name: ".", open: opener(s.Path), Change: Change{After: Entry{Kind: File, Mode: 0o600}}}
	if s.Path != "" || s.Content == nil {
		info, err := os.Stat(s.Path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s does not exist in local filesystem", s.Path)
		} else if err != nil {
			return nil, err
		} else if err := unix.Access(s.Path, unix.R_OK); err != nil {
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
		return s.appendFolder(ctx, []item{root}, ".")
	default:
		return nil, fmt.Errorf("%s is neither a regular file nor a folder", s.Path)
	}
}

// appendFolder doesn't use fs.WalkDir, which refuses names that aren't UTF-8.
func (s Source) appendFolder(ctx context.Context, items []item, folder string) ([]item, error) {
	found, err := os.ReadDir(child(s.Path, folder))
	if err != nil {
		return nil, err
	}
	for _, one := range found {
		info, err := one.Info()
		if err != nil {
			return nil, err
		}
		name := path.Join(folder, one.Name())
		next := item{name: name, open: opener(child(s.Path, name)), Change: Change{After: entryOf(info)}}
		switch next.After.Kind {
		case Special:
			warnSpecial(ctx, child(s.Path, name))
		case Directory:
			items, err = s.appendFolder(ctx, append(items, next), name)
		case Link:
			next.After.Target, err = os.Readlink(child(s.Path, name))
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
	notice.Warn(ctx, "%s was left out, since it is not a regular file, a folder or a link.", path)
}
