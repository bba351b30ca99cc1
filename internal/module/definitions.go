package module

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/manifest"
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
	objects, err := manifest.Objects(source, documents, defaults)
	if err != nil {
		return nil, err
	}
	for i, object := range objects {
		if object.GetKind() == "" {
			return nil, fmt.Errorf("%s: object %d has no kind; set kind in the manifest or in the task", source, i+1)
		}
		t.maskSecretValues(object)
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
			documents, err = manifest.Documents(ctx, source, text)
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
		return manifest.DisplayURL(src), text, err
	}
	text, err = t.readFile(src)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("Could not find or access '%s': src is searched in the role's files folder and beside the playbook, but for a task on a remote host it is a path there", src)
	}
	return src, text, err
}

// Shorter values are ordinary words too often for a message to stay readable without them.
const shortestMaskedValue = 6

// maskSecretValues keeps a Secret's values and a Route's key out of messages, where a server or a webhook may quote them.
func (t *task) maskSecretValues(object *unstructured.Unstructured) {
	// The kind is still as the task spelled it.
	kind := strings.TrimSuffix(strings.ToLower(object.GetKind()), "s")
	if key, _, _ := unstructured.NestedString(object.Object, "spec", "tls", "key"); kind == "route" {
		// Line by line, since a message may escape the line ends.
		t.mask.InMessages(slices.DeleteFunc(strings.Split(key, "\n"), func(line string) bool { return len(line) < shortestMaskedValue })...)
	}
	if kind != "secret" {
		return
	}
	var secrets []string
	for _, field := range []string{"data", "stringData"} {
		values, _ := object.Object[field].(map[string]any)
		for _, value := range values {
			if text := fmt.Sprint(value); len(text) >= shortestMaskedValue {
				secrets = append(secrets, text, base64.StdEncoding.EncodeToString([]byte(text)))
			}
		}
	}
	t.mask.InMessages(secrets...)
}
