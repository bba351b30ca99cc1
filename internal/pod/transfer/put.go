package transfer

import (
	"context"
	"errors"
	"fmt"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/pod"
)

// Put copies a source into a container, and returns what changed. It sends only what differs.
// If remotePath is an existing directory, the source goes into it under its own name. Otherwise remotePath is its new name.
func Put(ctx context.Context, c pod.Container, source Source, remotePath string, options Options) ([]Change, error) {
	items, err := source.items(ctx)
	if err != nil {
		return nil, err
	}
	u := upload{remote: options.remoteFor(c), Options: options, source: source, items: items}
	changes, err := u.stripProcRoot(u.run(ctx, remotePath))
	if errors.Is(err, errContentIntoDirectory) {
		return nil, err
	}
	return changes, putError(c, remotePath, err)
}

var errContentIntoDirectory = errors.New("When content is specified, remote path should not be an existing directory")

// upload is one copy into a container.
type upload struct {
	remote
	Options
	source Source
	// items lists the source's paths. The first is the source itself.
	items []item
}

// run compares the source with the destination, and returns the changes. Unless this is a dry run, it also makes them.
func (u *upload) run(ctx context.Context, remotePath string) ([]Change, error) {
	if err := u.locate(ctx, remotePath); err != nil {
		return nil, err
	}
	if err := u.compare(ctx); err != nil {
		return nil, err
	}
	var changes []Change
	for _, item := range u.items {
		if item.isNeeded() {
			changes = append(changes, item.Change)
		} else if u.Mode != nil && item.After.Kind == File && item.Before.Mode == Unknown {
			notice.Warn(ctx, "A file that is already there may not have the mode %s, since the image has no stat.", u.Mode)
		}
	}
	if u.DryRun || changes == nil {
		return changes, nil
	}
	return changes, u.send(ctx)
}

// send writes the changed items to the container, and retries after a lost connection where that is safe.
func (u *upload) send(ctx context.Context) error {
	if u.items[0].After.Kind != Directory {
		if !u.tools["mv"] || !u.tools["rm"] {
			// Without them a retry would write to the same files as the first attempt, which may still be running.
			return u.sendFile(ctx)
		}
		return withRetries(func() error { return u.sendFile(ctx) })
	}
	tried := false
	return withRetries(func() error {
		if tried {
			if err := u.skipExistingDirectories(ctx); err != nil {
				return err
			}
		}
		tried = true
		return u.sendDirectory(ctx)
	})
}

// skipExistingDirectories marks as unchanged the directories that an interrupted attempt has already put in place.
// Files need no such care, since they can be sent again.
func (u *upload) skipExistingDirectories(ctx context.Context) error {
	var dirs []*item
	var paths []string
	for i := range u.items {
		if item := &u.items[i]; item.After.Kind == Directory && item.Rewritten {
			dirs = append(dirs, item)
			paths = append(paths, item.Path)
		}
	}
	if paths == nil {
		return nil
	}
	found, err := u.stat(ctx, false, paths...)
	for i, entry := range found {
		if entry.Kind == Directory {
			dirs[i].Before = entry
			dirs[i].Rewritten = false
		}
	}
	return err
}

// locate sets each item's Path to its destination, and its Before to what is there now.
func (u *upload) locate(ctx context.Context, remotePath string) error {
	resolved, err := u.resolve(ctx, remotePath, childPath(remotePath, nestedName(u.source.Path)))
	if err != nil {
		return err
	}
	root := &u.items[0]
	nested := resolved[1]
	found, err := u.stat(ctx, true, resolved[0], nested)
	if err != nil {
		return err
	}
	root.Path = resolved[0]
	root.Before = found[0]
	if found[0].Kind == Directory || isDirectoryPath(remotePath) {
		if u.source.Path == "" {
			return errContentIntoDirectory
		}
		root.Path = nested
		root.Before = found[1]
	}
	if root.After.Kind == Directory && !u.tools["tar"] {
		return errNoTar
	}
	paths := make([]string, len(u.items)-1)
	for i := range paths {
		paths[i] = childPath(root.Path, u.items[i+1].name)
		u.items[i+1].Path = paths[i]
		u.items[i+1].Before = absent
	}
	if root.Before.Kind != Directory || len(paths) == 0 {
		return nil
	}
	found, err = u.stat(ctx, false, paths...)
	for i, entry := range found {
		u.items[i+1].Before = entry
	}
	return err
}

// compare decides each item's mode and owner, and whether its content must be sent. Files that may be equal are compared by checksum.
func (u *upload) compare(ctx context.Context) error {
	var toCompare []*item
	var paths []string
	for i := range u.items {
		item := &u.items[i]
		if err := item.checkConflict(); err != nil {
			return err
		}
		u.resolveAttributes(item)
		item.Rewritten = item.Before.Kind != item.After.Kind || item.After.Kind == File || item.Before.Target != item.After.Target
		if mayEqual(item.Before, item.After) {
			toCompare = append(toCompare, item)
			paths = append(paths, item.Path)
		}
	}
	remoteSums, err := u.checksums(ctx, paths...)
	if err != nil {
		return err
	}
	for i, item := range toCompare {
		localSum, err := checksum(item.open)
		if err != nil {
			return err
		}
		item.Rewritten = localSum != remoteSums[i]
	}
	return nil
}

// resolveAttributes sets the mode and owner that an item must have in the container, from the options, the source and the umask.
func (u *upload) resolveAttributes(item *item) {
	options := u.Options
	// Content has no attributes of its own, and "directory/" means only the directory's contents.
	contentsOnly := u.source.Path == "" || nestedName(u.source.Path) == "."
	if item.name == "." && item.Before.Kind != Absent && contentsOnly {
		options.NoPreserve = true
	}
	if options.NoPreserve {
		item.After.owner = ""
	}
	mode := options.modeFor(item.After, item.Before)
	if mode == Unknown && (item.Before.Kind != item.After.Kind || u.items[0].After.Kind == Directory) {
		mode = item.After.Mode & 0o777 &^ u.umask
	}
	item.After.Mode = mode
}

// sendFile writes a source that is a single file. If the image has no chmod, a mode that the task asked for is an error,
// and an executable's mode is a warning.
func (u *upload) sendFile(ctx context.Context) error {
	item := u.items[0]
	content, err := item.open()
	if err != nil {
		return err
	}
	defer content.Close()
	modeSet, err := writeRemote(ctx, u.Container, content, item.Path, item.After)
	// The umask gives a new file any mode from 0600 to 0666.
	byUmask := item.Before.Kind == Absent && item.After.Mode&^0o066 == 0o600
	switch {
	case err != nil || modeSet || byUmask || item.Before.Mode == item.After.Mode:
	case u.Mode != nil:
		return fmt.Errorf("%s was copied, but cannot be given the mode %s, since the image has no chmod. "+
			"Set debug_image, or leave mode out", item.Path, item.After.Mode)
	case item.After.Mode&0o111 != 0:
		notice.Warn(ctx, "%s may not have the mode %s, since the image has no chmod.", item.Path, item.After.Mode)
	}
	return err
}
