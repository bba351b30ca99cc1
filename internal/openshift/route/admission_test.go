package route

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ready"
)

func TestAdmission(t *testing.T) {
	router := func(name, status, reason string) any {
		condition := map[string]any{"type": "Admitted", "status": status, "reason": reason}
		return map[string]any{"routerName": name, "conditions": []any{condition}}
	}
	for want, routers := range map[ready.State][]any{
		{Phase: ready.Met, Summary: "admitted"}: {
			router("a", "True", ""), router("b", "False", "HostTaken"),
		},
		{Phase: ready.Pending, Summary: "no router has admitted it"}:                   {},
		{Phase: ready.Pending, Summary: "the router b has not admitted it: HostTaken"}: {router("b", "False", "HostTaken")},
		{Phase: ready.Pending, Summary: "the router c has not admitted it"}:            {map[string]any{"routerName": "c"}},
	} {
		if got := Admission(&unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"ingress": routers}}}); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
