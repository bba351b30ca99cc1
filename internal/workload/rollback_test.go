package workload

import (
	"encoding/json"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

func TestRollbackPatch(t *testing.T) {
	live := objectOf(t, `metadata: {resourceVersion: "7"}`)
	for name, c := range map[string]struct {
		kind      string
		requested int64
		live      *unstructured.Unstructured
		patchType types.PatchType
		want      string
	}{
		"a Deployment's, as shown": {
			kind: "Deployment", patchType: types.JSONPatchType,
			want: `[{"op":"replace","path":"/spec/template","value":{"a":1}}]`,
		},
		"a Deployment's, as sent": {
			kind: "Deployment", live: live, patchType: types.JSONPatchType,
			want: `[{"op":"replace","path":"/spec/template","value":{"a":1}},` +
				`{"op":"replace","path":"/metadata/resourceVersion","value":"7"}]`,
		},
		"a DaemonSet's, by number": {
			kind: "DaemonSet", requested: 2, live: live, patchType: types.StrategicMergePatchType,
			want: `{"metadata":{"annotations":{"kubeplay/restored-revision":"2=web-1a"},"resourceVersion":"7"},` +
				`"spec":{"template":{"$patch":"replace","a":1}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			plan := rollbackPlan{target: &revision{name: "web-1a", template: map[string]any{"a": int64(1)}}, requested: c.requested}
			patchType, body := editorOf("apps", c.kind).rollbackPatch(plan, c.live)
			if got, err := json.Marshal(body); err != nil || patchType != c.patchType || string(got) != c.want {
				t.Errorf("got %s %s, %v", patchType, got, err)
			}
		})
	}
}
