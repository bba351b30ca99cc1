package apply

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"kubeplay/internal/base/nested"
)

func fromYAML(t *testing.T, text string) (fields map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}

func TestLastAppliedAfterRollback(t *testing.T) {
	live := &unstructured.Unstructured{Object: fromYAML(t, `{apiVersion: apps/v1, kind: Deployment, spec: {template: {
		metadata: {annotations: {restartedAt: later}},
		spec: {dnsPolicy: ClusterFirst, containers: [{name: web, image: "2", env: [{name: NEW}]}, {name: injected, image: "2"}]}}}}`)}
	applied, _ := json.Marshal(fromYAML(t, `{spec: {template: {spec: {containers: [{name: web, image: "2", env: [{name: NEW}]}]}}}}`))
	live.SetAnnotations(map[string]string{lastAppliedKey: string(applied)})
	restored := fromYAML(t, `{
		metadata: {annotations: {restartedAt: earlier, old: "yes"}},
		spec: {dnsPolicy: ClusterFirst, containers: [{name: web, image: "1", env: [{name: OLD}]}, {name: injected, image: "1"}]}}`)

	got := nested.Map(fromYAML(t, LastAppliedAfterRollback(live, restored)), "spec", "template")
	want := fromYAML(t, `{metadata: {annotations: {old: "yes"}}, spec: {containers: [{name: web, image: "1", env: [{name: OLD}]}]}}`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
