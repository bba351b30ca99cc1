package module

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/manifest"
	"kubeplay/internal/redact"
)

// sourceOptions are those of the doc fragment kubeplay.core.source.
type sourceOptions struct {
	Definition any    `option:"resource_definition"`
	Src        string `option:"src"`
}

// definesNothing is true of an empty string or list as the definition, which leaves the name options to define the object.
func (o sourceOptions) definesNothing() bool {
	list, isList := o.Definition.([]any)
	return o.Definition == "" || isList && len(list) == 0
}

// nameOptions are those of the doc fragment kubeplay.core.name.
type nameOptions struct {
	APIVersion string `option:"api_version"`
	Kind       string `option:"kind"`
	Name       string `option:"name"`
	Namespace  string `option:"namespace"`
}

func (o nameOptions) defaults() manifest.Defaults {
	return manifest.Defaults{APIVersion: o.APIVersion, Kind: o.Kind, Name: o.Name, Namespace: o.Namespace}
}

// definitions returns the objects that the task defines. With no source, its name options alone define one.
func (t *task) definitions(ctx context.Context, o sourceOptions, defaults manifest.Defaults, timeout time.Duration) ([]*unstructured.Unstructured, error) {
	source, documents, err := t.documents(ctx, o, timeout)
	if err != nil {
		return nil, err
	}
	if o.definesNothing() && defaults.Name+defaults.GenerateName != "" {
		documents = []any{map[string]any{}}
	}
	// From ansible-core 2.19 on, a template that renders nothing gives a null.
	if source == "the task" && defaults.Kind == "" && t.cameNull("resource_definition", "definition", "inline") {
		return nil, nil
	}
	objects, err := manifest.Objects(source, documents, defaults)
	if err != nil {
		return nil, err
	}
	for i, object := range objects {
		if object.GetKind() == "" {
			return nil, fmt.Errorf("%s: object %d has no kind; set kind in the manifest or in the task", source, i+1)
		}
		t.mask.Object(object)
	}
	return objects, nil
}

func (t *task) documents(ctx context.Context, o sourceOptions, timeout time.Duration) (source string, documents []any, err error) {
	switch {
	case t.Templates != nil:
		for _, template := range t.Templates {
			if template.Output.Any == nil {
				continue
			}
			rendered, err := manifest.FromValue(ctx, template.Path+" (as rendered)", template.Output.Any)
			if err != nil {
				return "", nil, err
			}
			documents = append(documents, rendered...)
		}
		return "template", documents, nil
	case o.Src != "":
		source, text, err := t.readSource(ctx, o.Src, timeout)
		if err == nil {
			documents, err = decode.Documents(ctx, source, text)
		}
		return source, documents, err
	case o.Definition != nil:
		documents, err = manifest.FromValue(ctx, "definition", o.Definition)
		return "definition", documents, err
	}
	return "the task", []any{map[string]any{}}, nil
}

func (t *task) readSource(ctx context.Context, src string, timeout time.Duration) (source string, text []byte, err error) {
	if manifest.IsURL(src) {
		text, err = manifest.Download(ctx, src, timeout)
		return redact.URL(src), text, err
	}
	text, err = t.readFile(src)
	if errors.Is(err, fs.ErrNotExist) {
		err = notice.WithHint(fmt.Errorf("Could not find or access '%s'", src),
			"src is searched in the role's files folder and beside the playbook, but for a task on a remote host it is a path there.")
	}
	return src, text, err
}
