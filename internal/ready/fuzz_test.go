package ready

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func FuzzParseGoal(f *testing.F) {
	for _, seed := range []string{
		"ready", "delete", "condition=Ready=False", "jsonpath={.spec.list[1:]}", "jsonpath=spec.text='a'", "jsonpath={..text}",
		`jsonpath={.status.conditions[?(@.type=="Ready")].status}=True`, "jsonpath={.spec.none}=a", "jsonpath={.spec.list[0,-1]}",
		"jsonpath={.spec.none.*}", "jsonpath={.spec.list[?(@.a>1)]}", "jsonpath={.spec.list[0::9223372036854775807]}",
	} {
		f.Add(seed)
	}
	object := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Thing",
		"spec":   map[string]any{"text": "hunter2", "none": nil, "list": []any{map[string]any{"a": int64(2)}, nil, "hunter2", []any{}}},
		"status": map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "True"}}},
	}}
	f.Fuzz(func(t *testing.T, entry string) {
		goal, err := ParseGoal([]string{entry}, true)
		if err != nil || strings.Contains(entry, "hunter2") {
			return
		}
		if got := goal.Evaluate(object); strings.Contains(got.Summary, "hunter2") {
			t.Errorf("%q gave %v", entry, got)
		}
	})
}
