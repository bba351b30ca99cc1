package module

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/manifest"
	"kubeplay/internal/manifest/sops"
)

// sourceOptions are those of the doc fragment kubeplay.core.source.
type sourceOptions struct {
	Definition any      `option:"resource_definition"`
	EnableHelm bool     `option:"enable_helm"`
	Exclude    []string `option:"exclude"`
	Recursive  bool     `option:"recursive"`
	Src        any      `option:"src"`
}

// definesNothing is true of an empty string or list as the definition, which leaves the name options to define the object.
func (o sourceOptions) definesNothing() bool {
	list, isList := o.Definition.([]any)
	return o.Definition == "" || isList && len(list) == 0
}

// emptySource names the source option that was given, and has nothing in it. It is "" if there is none.
func (o sourceOptions) emptySource(t *task) string {
	items, isList := o.Definition.([]any)
	switch {
	case o.hasSrc() || t.Templates != nil || !isList && !nested.IsEmpty(o.Definition):
		return ""
	case isList && slices.ContainsFunc(items, func(item any) bool { return !nested.IsEmpty(item) }):
		return ""
	case o.Definition != nil || t.cameNull("resource_definition", "definition", "inline"):
		return "definition"
	case o.Src == "" || t.cameNull("src"):
		return "src"
	case t.cameNull("template"):
		return "template"
	}
	return ""
}

// rejectEncrypted fails if one of the objects that a task is about to write holds SOPS ciphertext.
func rejectEncrypted(state apply.State, objects ...*unstructured.Unstructured) error {
	if state == apply.Absent {
		return nil
	}
	for _, object := range objects {
		if err := sops.CheckObject(object); err != nil {
			return fmt.Errorf("%s: %w", apply.Title(object), err)
		}
	}
	return nil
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

// origin says where documents came from.
type origin struct {
	// name is for messages.
	name string
	// source is zero unless they came from src.
	source srcSource
}

// input is the documents that one source holds.
type input struct {
	origin
	documents []any
	// expectsObjects is set for a file or URL that has no comment to say that it is meant to be empty.
	expectsObjects bool
}

// definitions returns the objects that the task defines. With no source, its name options alone define one.
func (t *task) definitions(ctx context.Context, o sourceOptions, defaults manifest.Defaults, timeout time.Duration) (all []*unstructured.Unstructured, err error) {
	inputs, err := t.inputs(ctx, o, timeout)
	if err != nil {
		return nil, err
	}
	if o.definesNothing() && defaults.Name+defaults.GenerateName != "" {
		inputs = []input{{origin: inputs[0].origin, documents: []any{map[string]any{}}}}
	}
	// From ansible-core 2.19 on, a template that renders nothing gives a null.
	if inputs[0].name == "the task" && defaults.Kind == "" && t.cameNull("resource_definition", "definition", "inline") {
		return nil, nil
	}
	t.origins = map[*unstructured.Unstructured]origin{}
	for _, in := range inputs {
		objects, err := manifest.Objects(in.name, in.documents, defaults)
		if err != nil {
			return nil, err
		}
		if in.expectsObjects && !slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool { return !isBareList(object) }) {
			t.blankSources = append(t.blankSources, in.name)
		}
		for i, object := range objects {
			if object.GetKind() == "" {
				return nil, fmt.Errorf("%s: object %d has no kind; set kind in the manifest or in the task", in.name, i+1)
			}
			if err := sops.CheckIdentity(object); err != nil {
				return nil, fmt.Errorf("%s: object %d: %w", in.name, i+1, err)
			}
			t.mask.Object(object)
			t.origins[object] = in.origin
		}
		all = append(all, objects...)
	}
	return all, nil
}

// inputs returns at least one.
func (t *task) inputs(ctx context.Context, o sourceOptions, timeout time.Duration) ([]input, error) {
	if o.Recursive && !o.hasSrc() {
		notice.Warn(ctx, "recursive has no effect without src.")
	}
	if o.EnableHelm && !o.hasSrc() {
		notice.Warn(ctx, "enable_helm has no effect without src.")
	}
	if len(o.Exclude) > 0 && !o.hasSrc() {
		notice.Warn(ctx, "exclude has no effect without src.")
	}
	switch {
	case t.Templates != nil:
		var documents []any
		for _, template := range t.Templates {
			if template.Blank {
				t.blankSources = append(t.blankSources, template.Path)
			}
			if template.Output.Any == nil {
				continue
			}
			rendered, err := manifest.FromValue(ctx, template.Path+" (as rendered)", template.Output.Any)
			if err != nil {
				return nil, err
			}
			documents = append(documents, rendered...)
		}
		return []input{{origin: origin{name: "template"}, documents: documents}}, nil
	case o.hasSrc():
		return t.readSrc(ctx, o, timeout)
	case o.Definition != nil:
		documents, err := manifest.FromValue(ctx, "definition", o.Definition)
		return []input{{origin: origin{name: "definition"}, documents: documents}}, err
	}
	return []input{{origin: origin{name: "the task"}, documents: []any{map[string]any{}}}}, nil
}
