package module

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/file"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/manifest"
	"kubeplay/internal/manifest/kustomize"
	"kubeplay/internal/redact"
)

// maxSrcSize bounds the text that all of a task's sources hold together.
const maxSrcSize = 4 * file.MaxSize

func (o sourceOptions) hasSrc() bool { return o.Src != nil && o.Src != "" }

// sources returns the files, kustomizations and URLs that src stands for.
func (o sourceOptions) sources() (sources []manifest.Source, err error) {
	items, isList := o.Src.([]any)
	if !isList {
		items = []any{o.Src}
	} else if len(items) == 0 {
		return nil, errors.New("src is an empty list: name a file, a folder, a glob or a URL")
	}
	for _, item := range items {
		switch item.(type) {
		case nil, []any, map[string]any:
			return nil, errors.New("src must be a path or a URL, or a list of them; for objects, use definition")
		}
		found, err := findSources(file.Expand(fmt.Sprint(item)), o.Recursive)
		if err != nil {
			return nil, err
		}
		sources = append(sources, found...)
	}
	return sources, nil
}

func findSources(path string, recursive bool) ([]manifest.Source, error) {
	switch {
	case path == "":
		return nil, errors.New("an item of src is empty: give it a value, or leave it out")
	case redact.IsContent(path):
		// The text is not quoted, since a manifest may hold a Secret.
		return nil, errors.New("src is a manifest's text, not a path: give that in definition")
	case manifest.IsURL(path):
		return []manifest.Source{{Path: path}}, nil
	}
	found, err := manifest.Find(path, recursive)
	if errors.Is(err, fs.ErrNotExist) {
		err = notice.WithHint(fmt.Errorf("Could not find or access '%s'", path),
			"src is searched in the role's files folder and beside the playbook, but for a task on a remote host it is a path there.")
	}
	return found, err
}

func (t *task) readSrc(ctx context.Context, o sourceOptions, timeout time.Duration) (inputs []input, err error) {
	sources, err := o.sources()
	if err != nil {
		return nil, err
	}
	size := 0
	for _, source := range sources {
		name, text, err := t.readSource(ctx, source, timeout)
		if err != nil {
			return nil, err
		}
		if size += len(text); size > maxSrcSize {
			return nil, fmt.Errorf("src holds more than the limit of %d MiB; split it among several tasks", maxSrcSize>>20)
		}
		documents, err := decode.Documents(ctx, name, text)
		if err != nil {
			return nil, err
		}
		if len(documents) == 0 {
			t.emptySources = append(t.emptySources, name)
		}
		inputs = append(inputs, input{name, documents})
	}
	return inputs, nil
}

func (t *task) readSource(ctx context.Context, source manifest.Source, timeout time.Duration) (name string, text []byte, err error) {
	switch {
	case manifest.IsURL(source.Path):
		t.mask.URL(source.Path)
		text, err = manifest.Download(ctx, source.Path, timeout)
		return redact.URL(source.Path), text, err
	case source.Kustomization:
		for _, plain := range t.Files {
			t.mask.Text(string(plain))
		}
		built, err := kustomize.Build(ctx, kustomize.Options{Dir: source.Path, Timeout: kustomizeTimeout, Vault: true, Decrypted: t.Files})
		return source.Path + " (as built)", []byte(built), err
	}
	text, err = t.readFile(source.Path)
	return source.Path, text, err
}
