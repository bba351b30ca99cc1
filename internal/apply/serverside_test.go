package apply

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestReplacesClientSide(t *testing.T) {
	for name, c := range map[string]struct {
		manager, definition string
		want                bool
	}{
		"a playbook's, with one field dropped": {"kubeplay", "{data: {a: other}}", true},
		"kubernetes.core's":                    {"OpenAPI-Generator", "{data: {a: other}}", true},
		"only a new field":                     {"kubeplay", "{data: {c: new}}", false},
		"only the same label":                  {"kubeplay", "{metadata: {labels: {app: web}}}", false},
		"all of kubectl's":                     {"kubectl-client-side-apply", "{metadata: {labels: {app: web}}, data: {a: x, b: x}}", true},
		"an override of kubectl's":             {"kubectl-client-side-apply", "{metadata: {labels: {app: web}}, data: {a: x}}", false},
		"another tool's":                       {"argocd-controller", "{metadata: {labels: {app: web}}, data: {a: x, b: x}}", false},
	} {
		live := &unstructured.Unstructured{Object: fromYAML(t, `{metadata: {managedFields: [{
			manager: `+c.manager+`, operation: Update, fieldsType: FieldsV1, fieldsV1: {
				"f:data": {".": {}, "f:a": {}, "f:b": {}},
				"f:metadata": {"f:labels": {"f:app": {}}, "f:annotations": {"f:`+lastAppliedKey+`": {}}}}}]}}`)}
		live.SetAnnotations(map[string]string{lastAppliedKey: `{"metadata": {"labels": {"app": "web"}}, "data": {"a": "1", "b": "2"}}`})
		if got := replacesClientSide(live, fromYAML(t, c.definition)); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
