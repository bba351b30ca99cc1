package k8s

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/task/definitions"
)

func TestScaleSelectionRejectsEmptyValuesThatWiden(t *testing.T) {
	for name, c := range map[string]struct {
		options   k8sScaleOptions
		args      map[string]any
		wantError string
	}{
		"a selector": {options: k8sScaleOptions{LabelSelectors: []string{"a=b"}}},
		"a definition without a name": {
			options:   k8sScaleOptions{Source: definitions.Source{Definition: "kind: Deployment"}},
			wantError: "metadata.name is empty",
		},
		"an empty namespace": {
			options:   k8sScaleOptions{LabelSelectors: []string{"a=b"}},
			args:      map[string]any{"namespace": ""},
			wantError: "namespace is empty",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := c.options.selection(t.Context(), taskWith(c.args), &unstructured.Unstructured{})
			checkError(t, err, c.wantError)
		})
	}
}
