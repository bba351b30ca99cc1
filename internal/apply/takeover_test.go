package apply

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestPlanTakeover(t *testing.T) {
	const all = ".data .type .data.a .data.b .metadata.annotations." + lastAppliedKey
	for name, c := range map[string]struct {
		manager, definition string
		// appliedBefore says that the server-side manager already owns data.a.
		appliedBefore bool
		moved         string
	}{
		"every field, with other values": {manager: "kubeplay", definition: "{type: t, data: {a: x, b: x, c: x}}", moved: all},
		"the same, without one field":    {manager: "OpenAPI-Generator", definition: "{type: t, data: {a: '1'}}", moved: all},
		"an addition":                    {manager: "kubeplay", definition: "{type: t, data: {c: new}}"},
		"an override":                    {manager: "kubeplay", definition: "{type: t, data: {a: other}}"},
		"no content":                     {manager: "kubeplay", definition: "{type: t, data: {}}"},
		"all of kubectl's":               {manager: kubectlManager, definition: "{type: t, data: {a: x, b: x}}", moved: all},
		"a part of kubectl's":            {manager: kubectlManager, definition: "{data: {a: '1'}}"},
		"a field that the manager drops": {manager: kubectlManager, definition: "{data: {c: new}}", appliedBefore: true, moved: ".data.a"},
		"all of another tool's":          {manager: "argocd-controller", definition: "{type: t, data: {a: x, b: x}}"},
	} {
		t.Run(name, func(t *testing.T) {
			entries := `{manager: ` + c.manager + `, operation: Update, fieldsType: FieldsV1, fieldsV1: {"f:type": {},
				"f:data": {".": {}, "f:a": {}, "f:b": {}, "f:patched": {}},
				"f:metadata": {"f:annotations": {"f:` + lastAppliedKey + `": {}}}}}`
			if c.appliedBefore {
				entries += `, {manager: deployer, operation: Apply, fieldsType: FieldsV1, fieldsV1: {"f:data": {"f:a": {}}}}`
			}
			live := &unstructured.Unstructured{Object: fromYAML(t, `{metadata: {managedFields: [`+entries+`]}}`)}
			live.SetAnnotations(map[string]string{lastAppliedKey: `{"type": "t", "data": {"a": "1", "b": "2"}}`})
			moved := ""
			if move := planTakeover(live, fromYAML(t, c.definition), "deployer"); move != nil {
				moved = strings.ReplaceAll(move.moved.String(), "\n", " ")
			}
			if moved != c.moved {
				t.Errorf("got %q, want %q", moved, c.moved)
			}
		})
	}
}
