package apply

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
)

func TestLastAppliedAfterRollback(t *testing.T) {
	for name, c := range map[string]struct{ applied, live, restored, want string }{
		"a variable comes back": {
			applied: `env: [{name: NEW}]`, live: `env: [{name: NEW}]`, restored: `env: [{name: OLD}]`, want: `env: [{name: OLD}]`,
		},
		"a default stays out": {
			live: `imagePullPolicy: Always`, restored: `imagePullPolicy: Always`,
		},
		"a value replaces a default": {
			live: `imagePullPolicy: Always`, restored: `imagePullPolicy: Never`, want: `imagePullPolicy: Never`,
		},
		"another tool's variable stays out": {
			applied: `env: [{name: NEW}]`, live: `env: [{name: NEW}, {name: OTHER}]`,
			restored: `env: [{name: OLD}, {name: OTHER}]`, want: `env: [{name: OLD}]`,
		},
		"another tool's list stays out": {
			live: `env: [{name: OTHER}]`, restored: `env: [{name: OLD}, {name: OTHER}]`,
		},
		"a port comes back with another protocol": {
			applied: `ports: [{containerPort: 53}]`, live: `ports: [{containerPort: 53, protocol: TCP}]`,
			restored: `ports: [{containerPort: 53, protocol: TCP}, {containerPort: 53, protocol: UDP}]`,
			want:     `ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			deployment := func(container string) map[string]any {
				pod := `{containers: [{name: web, ` + container + `}]}`
				return fromYAML(t, `{apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: `+pod+`}}}`)
			}
			live := &unstructured.Unstructured{Object: deployment(c.live)}
			applied, _ := json.Marshal(deployment(c.applied))
			live.SetAnnotations(map[string]string{lastAppliedKey: string(applied)})
			got := LastAppliedAfterRollback(live, nested.Map(deployment(c.restored), "spec", "template"))
			if diff := cmp.Diff(deployment(c.want), fromYAML(t, got)); diff != "" {
				t.Error(diff)
			}
		})
	}
}
