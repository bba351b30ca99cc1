// Package definitions loads the objects that a task defines with definition, src or template.
// It also applies them, and reports the outcome in the shape of the k8s module's result.
package definitions

import (
	"slices"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/task"
)

// Source holds the options of the doc fragment kubeplay.core.source.
type Source struct {
	Definition any      `option:"resource_definition"`
	EnableHelm bool     `option:"enable_helm"`
	Exclude    []string `option:"exclude"`
	Recursive  bool     `option:"recursive"`
	Src        any      `option:"src"`
}

// definitionSpellings are the option resource_definition and its aliases.
var definitionSpellings = []string{"resource_definition", "definition", "inline"}

// HasSrc reports whether src is set, and is not an empty string.
func (s Source) HasSrc() bool {
	return s.Src != nil && s.Src != ""
}

// HasDefinition reports whether the definition is set, and is neither an empty string nor an empty list.
func (s Source) HasDefinition() bool {
	return s.Definition != nil && !s.definitionIsEmpty()
}

// definitionIsEmpty reports whether the definition is an empty string or an empty list.
func (s Source) definitionIsEmpty() bool {
	list, isList := s.Definition.([]any)
	return s.Definition == "" || isList && len(list) == 0
}

// EmptyOption returns "definition", "src" or "template" if the task gave that option empty or null, and no other has any content.
// Otherwise it returns "".
func (s Source) EmptyOption(t *task.Task) string {
	items, isList := s.Definition.([]any)
	if !isList {
		items = []any{s.Definition}
	}
	definitionHasContent := slices.ContainsFunc(items, func(item any) bool { return !nested.IsEmpty(item) })
	switch {
	case s.HasSrc() || t.Templates != nil || definitionHasContent:
		return ""
	case s.Definition != nil || t.ArgIsNull(definitionSpellings...):
		return "definition"
	case s.Src == "" || t.ArgIsNull("src"):
		return "src"
	case t.ArgIsNull("template"):
		return "template"
	}
	return ""
}
