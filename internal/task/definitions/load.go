package definitions

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/manifest"
	"kubeplay/internal/manifest/sops"
	"kubeplay/internal/task"
)

// Loader loads the objects of one task. It records where they came from, for CheckComplete and CheckDefinedOnce.
type Loader struct {
	task            *task.Task
	source          Source
	downloadTimeout time.Duration

	// finder expands the directories and globs of src.
	finder manifest.Finder
	// blankSources names the files, URLs and templates that held neither an object nor a comment.
	blankSources []string
	// origins says where each loaded object came from.
	origins map[*unstructured.Unstructured]origin
}

// NewLoader returns a Loader for a task's source options. downloadTimeout applies to each URL in src.
func NewLoader(t *task.Task, source Source, downloadTimeout time.Duration) *Loader {
	return &Loader{task: t, source: source, downloadTimeout: downloadTimeout, origins: map[*unstructured.Unstructured]origin{}}
}

// origin says where some documents came from.
type origin struct {
	// name is how messages refer to the origin.
	name string
	// src is zero unless the documents came from the src option.
	src srcEntry
}

// noSource is the name of the origin for a task that has no definition, src or template.
const noSource = "the task"

// input holds the documents from one origin.
type input struct {
	origin
	documents []any
	// expectsObjects is set for a file or URL that has no comment to say that it is meant to be empty.
	expectsObjects bool
}

// emptyDocument returns an input of one empty object, which the task's api_version, kind, name and namespace then fill in.
func emptyDocument(from origin) input {
	return input{origin: from, documents: []any{map[string]any{}}}
}

// Load returns the objects that the task defines, and adds the values of any Secret to the task's mask.
// If the task has no source, or an empty definition and a name, its kind, name and namespace alone define one object.
func (l *Loader) Load(ctx context.Context, defaults manifest.Defaults) ([]*unstructured.Unstructured, error) {
	inputs, err := l.readInputs(ctx)
	if err != nil {
		return nil, err
	}
	hasName := defaults.Name != "" || defaults.GenerateName != ""
	if l.source.definitionIsEmpty() && hasName {
		inputs = []input{emptyDocument(inputs[0].origin)}
	}
	// From ansible-core 2.19 on, a template that renders nothing gives a null definition.
	if inputs[0].name == noSource && defaults.Kind == "" && l.task.ArgIsNull(definitionSpellings...) {
		return nil, nil
	}
	var all []*unstructured.Unstructured
	for _, in := range inputs {
		objects, err := l.objectsOf(in, defaults)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

// objectsOf converts the documents of one input to objects, checks that each can be identified, and records their origin.
func (l *Loader) objectsOf(in input, defaults manifest.Defaults) ([]*unstructured.Unstructured, error) {
	objects, err := manifest.Objects(in.name, in.documents, defaults)
	if err != nil {
		return nil, err
	}
	hasObject := slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool { return !IsBareList(object) })
	if in.expectsObjects && !hasObject {
		l.blankSources = append(l.blankSources, in.name)
	}
	for i, object := range objects {
		if object.GetKind() == "" {
			return nil, fmt.Errorf("%s: object %d has no kind; set kind in the manifest or in the task", in.name, i+1)
		}
		if err := sops.CheckIdentity(object); err != nil {
			return nil, fmt.Errorf("%s: object %d: %w", in.name, i+1, err)
		}
		l.task.Mask.Object(object)
		l.origins[object] = in.origin
	}
	return objects, nil
}

// readInputs reads the first of template, src and definition that the task has. It returns at least one input, or an error.
func (l *Loader) readInputs(ctx context.Context) ([]input, error) {
	if !l.source.HasSrc() {
		l.warnOfSrcOptions(ctx)
	}
	switch {
	case l.task.Templates != nil:
		documents, err := l.readTemplates(ctx)
		return []input{{origin: origin{name: "template"}, documents: documents}}, err
	case l.source.HasSrc():
		return l.readSrc(ctx)
	case l.source.Definition != nil:
		documents, err := manifest.FromValue(ctx, "definition", l.source.Definition)
		return []input{{origin: origin{name: "definition"}, documents: documents}}, err
	}
	return []input{emptyDocument(origin{name: noSource})}, nil
}

// warnOfSrcOptions warns of each option that is set although it only applies to src.
func (l *Loader) warnOfSrcOptions(ctx context.Context) {
	if l.source.Recursive {
		notice.Warn(ctx, "recursive has no effect without src.")
	}
	if l.source.EnableHelm {
		notice.Warn(ctx, "enable_helm has no effect without src.")
	}
	if len(l.source.Exclude) > 0 {
		notice.Warn(ctx, "exclude has no effect without src.")
	}
}

// readTemplates returns the documents of all the templates that Ansible rendered for the task.
func (l *Loader) readTemplates(ctx context.Context) ([]any, error) {
	var documents []any
	for _, template := range l.task.Templates {
		if template.Blank {
			l.blankSources = append(l.blankSources, template.Path)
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
	return documents, nil
}

// IsBareList reports whether a loaded object is a list that lacked the field items.
// An object with a name or a spec is not one, since it may be of a custom kind whose name ends in List.
func IsBareList(object *unstructured.Unstructured) bool {
	hasName := object.GetName() != "" || object.GetGenerateName() != ""
	return strings.HasSuffix(object.GetKind(), "List") && !hasName && object.Object["spec"] == nil
}
