package module

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/notice"
)

// checkSourcesComplete fails if the task's sources look as if they had lost objects by accident.
func (t *task) checkSourcesComplete(ctx context.Context, o sourceOptions) error {
	if len(t.blankSources) > 0 {
		return fmt.Errorf("%s is empty, as after a command that failed. If its objects are meant to go, remove it, or leave a comment in it.",
			t.blankSources[0])
	}
	items, _ := o.Definition.([]any)
	if i := slices.IndexFunc(items, isBlankItem); i >= 0 {
		return fmt.Errorf("item %d of definition is empty, as after the lookup of an empty file. "+
			"If its objects are meant to go, leave it out, or give {} in its place.", i+1)
	}
	warnings := notice.Warnings(ctx)
	if i := slices.IndexFunc(warnings, decode.SuggestsMissingSeparator); i >= 0 {
		return fmt.Errorf("%s. A --- may be missing between two objects: add it, or remove the duplicate.", strings.TrimSuffix(warnings[i], "."))
	}
	return t.finder.CheckComplete()
}

func isBlankItem(item any) bool {
	text, isText := item.(string)
	return item == nil || isText && decode.IsBlank([]byte(text))
}

// isBareList is true of a list that has no items at all. With a name, it may be a custom kind whose name ends in List.
func isBareList(object *unstructured.Unstructured) bool {
	return strings.HasSuffix(object.GetKind(), "List") && object.GetName()+object.GetGenerateName() == "" && object.Object["spec"] == nil
}
