package module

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

func (o sourceOptions) hasSrc() bool { return o.Src != nil && o.Src != "" }

// srcSource is a file, a kustomization or a URL that src stands for.
type srcSource struct {
	manifest.Source
	// item is the position in src, from 1, of the path that led to it.
	item int
}

// findSources returns what src stands for.
func (t *task) findSources(o sourceOptions) (sources []srcSource, err error) {
	items, isList := o.Src.([]any)
	if !isList {
		items = []any{o.Src}
	} else if len(items) == 0 {
		return nil, errors.New("src is an empty list: name a file, a directory, a glob or a URL")
	}
	t.finder.Recursive = o.Recursive
	t.finder.Exclude, err = manifest.ParseExclusions(o.Exclude)
	if err != nil {
		return nil, err
	}
	for i, item := range items {
		switch item.(type) {
		case nil, []any, map[string]any:
			return nil, errors.New("src must be a path or a URL, or a list of them; for objects, use definition")
		}
		found, err := t.findItem(file.Expand(fmt.Sprint(item)))
		if err != nil {
			return nil, err
		}
		for _, source := range found {
			sources = append(sources, srcSource{source, i + 1})
		}
	}
	if len(sources) == 0 {
		return nil, errors.New("exclude leaves out every file of src: check both")
	}
	return sources, nil
}

func (t *task) findItem(path string) ([]manifest.Source, error) {
	switch {
	case path == "":
		return nil, errors.New("an item of src is empty: give it a value, or leave it out")
	case redact.IsContent(path):
		// The text is not quoted, since a manifest may hold a Secret.
		return nil, errors.New("src is a manifest's text, not a path: give that in definition")
	case manifest.IsURL(path):
		return []manifest.Source{{Path: path}}, nil
	}
	found, err := t.finder.Find(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = notice.WithHint(fmt.Errorf("Could not find or access '%s'", path),
			"src is searched in the role's files directory and beside the playbook, but for a task on a remote host it is a path there.")
	}
	return found, err
}

var errSrcTooLarge = fmt.Errorf("src holds more than the limit of %d MiB; split it among several tasks", file.MaxTotalSize>>20)

// checkSizes holds the files to the limits before any is parsed, which takes seconds for a large one.
func (t *task) checkSizes(sources []srcSource) error {
	var total int64
	for _, source := range sources {
		info, err := os.Stat(source.Path)
		if err != nil || source.Kustomization {
			continue
		}
		size := info.Size()
		if text, vaulted := t.decrypted(source.Path); vaulted {
			size = int64(len(text))
		}
		total += size
		if size > file.MaxSize {
			return fmt.Errorf("%s: %w", source.Path, file.ErrTooLarge)
		} else if total > file.MaxTotalSize {
			return errSrcTooLarge
		}
	}
	return nil
}

func (t *task) readSrc(ctx context.Context, o sourceOptions, timeout time.Duration) (inputs []input, err error) {
	sources, err := t.findSources(o)
	if err == nil {
		err = t.checkSizes(sources)
	}
	if err != nil {
		return nil, err
	}
	size := 0
	for _, source := range sources {
		name, text, err := t.readSource(ctx, o, source.Source, timeout)
		if err != nil {
			return nil, err
		}
		size += len(text)
		if size > file.MaxTotalSize {
			return nil, errSrcTooLarge
		}
		documents, err := decode.Documents(ctx, name, text)
		if err != nil {
			return nil, err
		}
		if !source.Kustomization && kustomize.IsKustomization(source.Path, documents) {
			return nil, fmt.Errorf("%s is a kustomization, which is no object for the cluster. "+
				"To build it, name its folder in src. To apply the other files as they are, list it in exclude", name)
		}
		mayBeEmpty := source.Kustomization || decode.HasComment(text)
		inputs = append(inputs, input{origin: origin{name, source}, documents: documents, expectsObjects: !mayBeEmpty})
	}
	return inputs, nil
}

func (t *task) readSource(ctx context.Context, o sourceOptions, source manifest.Source, timeout time.Duration) (name string, text []byte, err error) {
	switch {
	case manifest.IsURL(source.Path):
		t.mask.URL(source.Path)
		text, err = manifest.Download(ctx, source.Path, timeout)
		return redact.URL(source.Path), text, err
	case source.Kustomization:
		text, err = t.buildKustomization(ctx, source.Path, o.EnableHelm)
		return source.Path + " (as built)", text, err
	}
	text, err = t.readFile(source.Path)
	return source.Path, text, err
}

func (t *task) buildKustomization(ctx context.Context, directory string, enableHelm bool) ([]byte, error) {
	for _, plain := range t.Files {
		t.mask.Text(string(plain))
	}
	options := kustomize.Options{Dir: directory, Timeout: kustomizeTimeout, Vault: true, Decrypted: t.Files}
	options.OnBlank = func(path string) { t.blankSources = append(t.blankSources, path) }
	if enableHelm {
		options.Flags = []string{"--enable-helm"}
	}
	built, err := kustomize.Build(ctx, options)
	if err != nil && strings.Contains(err.Error(), "must specify --enable-helm") {
		return nil, fmt.Errorf("the kustomization %s uses helmCharts: set enable_helm: true to render them", directory)
	}
	return []byte(built), err
}
