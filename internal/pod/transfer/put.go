package transfer

import (
	"context"
	"errors"
	"fmt"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/pod"
)

// Put copies a source into a container, and returns what changed. It sends only what differs.
// Into an existing folder the source goes under its own name; otherwise remotePath is its new name.
func Put(ctx context.Context, c pod.Container, source Source, remotePath string, options Options) ([]Change, error) {
	items, err := source.items(ctx)
	if err != nil {
		return nil, err
	}
	u := upload{remote: options.remoteFor(c), Options: options, source: source, items: items}
	changes, err := u.asInTarget(u.run(ctx, remotePath))
	if errors.Is(err, errContentIntoFolder) {
		return nil, err
	}
	return changes, failedInto(c, remotePath, err)
}

var errContentIntoFolder = errors.New("When content is specified, remote path should not be an existing directory")

type upload struct {
	remote
	Options
	source Source
	items  []item
}

func (u *upload) run(ctx context.Context, remotePath string) ([]Change, error) {
	if err := u.locate(ctx, remotePath); err != nil {
		return nil, err
	}
	if err := u.compare(ctx); err != nil {
		return nil, err
	}
	var changes []Change
	for _, item := range u.items {
		if item.needed() {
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

func (u *upload) send(ctx context.Context) error {
	if u.items[0].After.Kind != Directory {
		if !u.tools["mv"] || !u.tools["rm"] {
			// A second try would share its files with the first, which may still be running.
			return u.sendFile(ctx)
		}
		return withRetries(func() error { return u.sendFile(ctx) })
	}
	tried := false
	return withRetries(func() error {
		if tried {
			if err := u.skipArrived(ctx); err != nil {
				return err
			}
		}
		tried = true
		return u.sendFolder(ctx)
	})
}

// skipArrived takes note of the folders that a lost attempt put in place. Files can simply be sent again.
func (u *upload) skipArrived(ctx context.Context) error {
	var folders []*item
	var paths []string
	for i := range u.items {
		if item := &u.items[i]; item.After.Kind == Directory && item.Rewritten {
			folders = append(folders, item)
			paths = append(paths, item.Path)
		}
	}
	if paths == nil {
		return nil
	}
	found, err := u.survey(ctx, false, paths...)
	for i, entry := range found {
		if entry.Kind == Directory {
			folders[i].Before = entry
			folders[i].Rewritten = false
		}
	}
	return err
}

// locate finds where each item goes, and what is there now.
func (u *upload) locate(ctx context.Context, remotePath string) error {
	places, err := u.resolve(ctx, remotePath, child(remotePath, nestedName(u.source.Path)))
	if err != nil {
		return err
	}
	root := &u.items[0]
	nested := places[1]
	found, err := u.survey(ctx, true, places[0], nested)
	if err != nil {
		return err
	}
	root.Path = places[0]
	root.Before = found[0]
	if found[0].Kind == Directory || isFolderName(remotePath) {
		if u.source.Path == "" {
			return errContentIntoFolder
		}
		root.Path = nested
		root.Before = found[1]
	}
	if root.After.Kind == Directory && !u.tools["tar"] {
		return errNoTar
	}
	paths := make([]string, len(u.items)-1)
	for i := range paths {
		paths[i] = child(root.Path, u.items[i+1].name)
		u.items[i+1].Path = paths[i]
		u.items[i+1].Before = absent
	}
	if root.Before.Kind != Directory || len(paths) == 0 {
		return nil
	}
	found, err = u.survey(ctx, false, paths...)
	for i, entry := range found {
		u.items[i+1].Before = entry
	}
	return err
}

// compare settles each item's mode, and whether it must be sent.
func (u *upload) compare(ctx context.Context) error {
	var unsure []*item
	var paths []string
	for i := range u.items {
		item := &u.items[i]
		if err := item.conflict(); err != nil {
			return err
		}
		u.settleAttributes(item)
		item.Rewritten = item.Before.Kind != item.After.Kind || item.After.Kind == File || item.Before.Target != item.After.Target
		if mayEqual(item.Before, item.After) {
			unsure = append(unsure, item)
			paths = append(paths, item.Path)
		}
	}
	theirs, err := u.checksums(ctx, paths...)
	if err != nil {
		return err
	}
	for i, item := range unsure {
		ours, err := checksum(item.open)
		if err != nil {
			return err
		}
		item.Rewritten = ours != theirs[i]
	}
	return nil
}

func (u *upload) settleAttributes(item *item) {
	options := u.Options
	// Content has no attributes of its own, and "folder/" means only what the folder holds.
	if item.name == "." && item.Before.Kind != Absent && (u.source.Path == "" || nestedName(u.source.Path) == ".") {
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
		return fmt.Errorf("%s was copied, but cannot be given the mode %s, since the image has no chmod. Set debug_image, or leave mode out",
			item.Path, item.After.Mode)
	case item.After.Mode&0o111 != 0:
		notice.Warn(ctx, "%s may not have the mode %s, since the image has no chmod.", item.Path, item.After.Mode)
	}
	return err
}
