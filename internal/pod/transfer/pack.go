package transfer

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"
)

// sendFolder streams one archive to scripts/put-folder.sh.
func (u *upload) sendFolder(ctx context.Context) error {
	root := u.items[0]
	target := operand(root.Path)
	// An existing folder may be a volume, and the only place that is writable.
	stageIn := target
	if root.Before.Kind == Absent {
		target = strings.TrimRight(strings.TrimSuffix(target, "/."), "/")
		stageIn = parent(target)
	}
	return piped(func(archive io.Writer) error { return pack(archive, u.items) }, func(archive io.Reader) error {
		_, err := script{name: "put-folder", stdin: archive, args: []string{target, stageIn, stageName(), root.After.owner}}.run(ctx, u.Container)
		return err
	})
}

// pack writes what is new under new/, then the plan, and last the entry that shows the archive to be whole.
func pack(to io.Writer, items []item) error {
	buffered := bufio.NewWriterSize(to, 32<<10)
	archive := tar.NewWriter(buffered)
	for _, item := range items {
		if item.Rewritten || item.After.Kind == Directory {
			if err := packItem(archive, item); err != nil {
				return err
			}
		}
	}
	for _, file := range [][2]string{{"plan", plan(items)}, {"whole", ""}} {
		header := newHeader(file[0], tar.TypeReg, 0o600)
		header.Size = int64(len(file[1]))
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.WriteString(archive, file[1]); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

// newHeader uses GNU's format, since busybox ignores a long link target in PAX's.
func newHeader(name string, kind byte, mode Mode) *tar.Header {
	return &tar.Header{Name: name, Typeflag: kind, Mode: int64(mode), ModTime: time.Unix(1, 0), Format: tar.FormatGNU}
}

func packItem(archive *tar.Writer, item item) error {
	header := newHeader(path.Join("new", item.name), tar.TypeReg, item.After.Mode)
	if item.After.owner != "" {
		if _, err := fmt.Sscanf(item.After.owner, "%d:%d", &header.Uid, &header.Gid); err != nil {
			return err
		}
	}
	switch item.After.Kind {
	case Directory:
		// It must stay writable until it is in place.
		header.Typeflag = tar.TypeDir
		header.Mode = header.Mode | 0o700
		return archive.WriteHeader(header)
	case Link:
		header.Typeflag = tar.TypeSymlink
		header.Mode = 0o777
		header.Linkname = item.After.Target
		return archive.WriteHeader(header)
	}
	file, err := item.open()
	if err != nil {
		return err
	}
	defer file.Close()
	header.Size = item.After.Size
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.CopyN(archive, file, header.Size)
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%s shrank while it was read", item.name)
	}
	return err
}

// plan has a line for each move, and then for each mode to set, the deepest first. A new folder moves as one.
func plan(items []item) string {
	var moves, modes []string
	moved := map[string]bool{}
	for _, item := range items {
		suffix := ""
		if item.name != "." {
			suffix = escape("/" + item.name)
		}
		if item.Rewritten && !moved[path.Dir(item.name)] {
			moves = append(moves, "move "+suffix+"\n")
		}
		moved[item.name] = item.Rewritten
		locked := item.Rewritten && item.After.Kind == Directory && item.After.Mode&0o700 != 0o700
		if locked || !item.Rewritten && item.needed() {
			modes = append(modes, item.After.Mode.String()+" "+suffix+"\n")
		}
	}
	slices.Reverse(modes)
	return strings.Join(append(moves, modes...), "")
}
