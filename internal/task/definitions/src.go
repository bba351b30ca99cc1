package definitions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/file"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/manifest"
	"kubeplay/internal/manifest/kustomize"
	"kubeplay/internal/redact"
)

// KustomizeTimeout is the time limit for building one kustomization.
const KustomizeTimeout = 5 * time.Minute

var errSrcTooLarge = fmt.Errorf("src holds more than the limit of %d MiB; split it among several tasks", file.MaxTotalSize>>20)

// srcEntry is one of the files, kustomizations and URLs that src expands to.
type srcEntry struct {
	manifest.Source
	// item is the position in src, counted from 1, of the path or glob that expanded to this entry.
	item int
}

// readSrc expands src, and returns the decoded documents of each file, kustomization and URL as one input.
// It builds the kustomizations and downloads the URLs. It returns an error if the total size is over file.MaxTotalSize.
func (l *Loader) readSrc(ctx context.Context) ([]input, error) {
	entries, err := l.expandSrc()
	if err != nil {
		return nil, err
	}
	if err := l.checkSizes(entries); err != nil {
		return nil, err
	}
	var inputs []input
	totalSize := 0
	for _, entry := range entries {
		name, text, err := l.readEntry(ctx, entry.Source)
		if err != nil {
			return nil, err
		}
		totalSize += len(text)
		if totalSize > file.MaxTotalSize {
			return nil, errSrcTooLarge
		}
		documents, err := decode.Documents(ctx, name, text)
		if err != nil {
			return nil, err
		}
		if !entry.Kustomization && kustomize.IsKustomization(entry.Path, documents) {
			return nil, fmt.Errorf("%s is a kustomization, which is no object for the cluster. "+
				"To build it, name its directory in src. To apply the other files as they are, list it in exclude", name)
		}
		mayBeEmpty := entry.Kustomization || decode.HasComment(text)
		inputs = append(inputs, input{origin: origin{name: name, src: entry}, documents: documents, expectsObjects: !mayBeEmpty})
	}
	return inputs, nil
}

// expandSrc expands every item of src, and leaves out what exclude matches. It returns at least one entry, or an error.
// It also sets Exclude and Recursive on the loader's finder.
func (l *Loader) expandSrc() ([]srcEntry, error) {
	items, isList := l.source.Src.([]any)
	if !isList {
		items = []any{l.source.Src}
	}
	if len(items) == 0 {
		return nil, errors.New("src is an empty list: name a file, a directory, a glob or a URL")
	}
	exclusions, err := manifest.ParseExclusions(l.source.Exclude)
	if err != nil {
		return nil, err
	}
	l.finder.Exclude = exclusions
	l.finder.Recursive = l.source.Recursive

	var entries []srcEntry
	for i, item := range items {
		switch item.(type) {
		case nil, []any, map[string]any:
			return nil, errors.New("src must be a path or a URL, or a list of them; for objects, use definition")
		}
		sources, err := l.expandItem(file.Expand(fmt.Sprint(item)))
		if err != nil {
			return nil, err
		}
		for _, source := range sources {
			entries = append(entries, srcEntry{Source: source, item: i + 1})
		}
	}
	if len(entries) == 0 {
		return nil, errors.New("exclude leaves out every file of src: check both")
	}
	return entries, nil
}

// expandItem expands one item of src, which is a file, a directory, a glob or a URL.
func (l *Loader) expandItem(path string) ([]manifest.Source, error) {
	switch {
	case path == "":
		return nil, errors.New("an item of src is empty: give it a value, or leave it out")
	case redact.IsContent(path):
		// The error does not quote the text, since a manifest may hold a Secret.
		return nil, errors.New("src is a manifest's text, not a path: give that in definition")
	case manifest.IsURL(path):
		return []manifest.Source{{Path: path}}, nil
	}
	sources, err := l.finder.Find(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, notice.WithHint(fmt.Errorf("Could not find or access '%s'", path),
			"src is searched in the role's files directory and in the playbook's directory, "+
				"but for a task on a remote host it is a path there.")
	}
	return sources, err
}

// checkSizes returns an error if a file, or all files together, exceed the size limits.
// It runs before any file is parsed, which takes seconds for a large one.
func (l *Loader) checkSizes(entries []srcEntry) error {
	var total int64
	for _, entry := range entries {
		info, err := os.Stat(entry.Path)
		if err != nil || entry.Kustomization {
			continue
		}
		size := info.Size()
		if text, vaulted := l.task.Decrypted(entry.Path); vaulted {
			size = int64(len(text))
		}
		if size > file.MaxSize {
			return fmt.Errorf("%s: %w", entry.Path, file.ErrTooLarge)
		}
		total += size
		if total > file.MaxTotalSize {
			return errSrcTooLarge
		}
	}
	return nil
}

// readEntry downloads a URL, builds a kustomization or reads a file. It also returns the name to use for it in messages.
func (l *Loader) readEntry(ctx context.Context, source manifest.Source) (name string, text []byte, err error) {
	switch {
	case manifest.IsURL(source.Path):
		l.task.Mask.URL(source.Path)
		text, err = manifest.Download(ctx, source.Path, l.downloadTimeout)
		return redact.URL(source.Path), text, err
	case source.Kustomization:
		text, err = l.buildKustomization(ctx, source.Path)
		return source.Path + " (as built)", text, err
	}
	text, err = l.task.ReadFile(source.Path)
	return source.Path, text, err
}

// buildKustomization returns the manifests that kustomize builds from a directory.
// It masks the text of the task's vaulted files first, because kustomize's errors may quote them.
func (l *Loader) buildKustomization(ctx context.Context, directory string) ([]byte, error) {
	for _, plain := range l.task.Files {
		l.task.Mask.HideLines(string(plain))
	}
	options := kustomize.Options{
		Dir:       directory,
		Timeout:   KustomizeTimeout,
		Vault:     true,
		Decrypted: l.task.Files,
		OnBlank:   func(path string) { l.blankSources = append(l.blankSources, path) },
	}
	if l.source.EnableHelm {
		options.Flags = []string{"--enable-helm"}
	}
	built, err := kustomize.Build(ctx, options)
	if err != nil && strings.Contains(err.Error(), "must specify --enable-helm") {
		return nil, fmt.Errorf("the kustomization %s uses helmCharts: set enable_helm: true to render them", directory)
	}
	return []byte(built), err
}
