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

// sendDirectory streams the changed items to scripts/put-directory.sh, as one archive.
func (u *upload) sendDirectory(ctx context.Context) error {
	root := u.items[0]
	target := operand(root.Path)
	// Stage inside an existing directory, since it may be a volume, and the only place that is writable.
	stageIn := target
	if root.Before.Kind == Absent {
		target = strings.TrimRight(strings.TrimSuffix(target, "/."), "/")
		stageIn = parentPath(target)
	}
	return runPipeline(func(archive io.Writer) error { return pack(archive, u.items) }, func(archive io.Reader) error {
		put := script{name: "put-directory", stdin: archive, args: []string{target, stageIn, stageName(), root.After.owner}}
		_, err := put.run(ctx, u.Container)
		return err
	})
}

// pack writes the archive for scripts/put-directory.sh: the directories and rewritten items under new/, then the file "plan",
// and last the empty file "whole", which shows that the archive is complete.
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
	if err := packText(archive, "plan", movePlan(items)); err != nil {
		return err
	}
	if err := packText(archive, "whole", ""); err != nil {
		return err
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

// packText adds a private file with this text to the archive.
func packText(archive *tar.Writer, name, text string) error {
	header := newHeader(name, tar.TypeReg, 0o600)
	header.Size = int64(len(text))
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.WriteString(archive, text)
	return err
}

// newHeader returns a tar header in GNU's format, since busybox ignores a long link target in the PAX format.
func newHeader(name string, kind byte, mode Mode) *tar.Header {
	return &tar.Header{Name: name, Typeflag: kind, Mode: int64(mode), ModTime: time.Unix(1, 0), Format: tar.FormatGNU}
}

// packItem adds a file, directory or link to the archive, under new/.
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
		header.Mode |= 0o700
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

// movePlan returns the instructions for scripts/put-directory.sh: a "move PATH" line for each item to move into place, and then
// a "MODE PATH" line for each mode to set, the deepest first. A new directory is moved together with its contents.
func movePlan(items []item) string {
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
		// packItem gave the owner full access to each new directory, so a stricter mode is set afterwards.
		isRestricted := item.Rewritten && item.After.Kind == Directory && item.After.Mode&0o700 != 0o700
		onlyModeChanges := !item.Rewritten && item.isNeeded()
		if isRestricted || onlyModeChanges {
			modes = append(modes, item.After.Mode.String()+" "+suffix+"\n")
		}
	}
	slices.Reverse(modes)
	return strings.Join(append(moves, modes...), "")
}
