package prune

import (
	"testing"

	"kubeplay/internal/openshift/internal/fakeapi"
	"kubeplay/internal/query"
	"kubeplay/tests/rig/testvalue"
)

func TestReferences(t *testing.T) {
	// Every target is called x, so that a reference can only match by its kind and namespace.
	server := fakeapi.New(t,
		"kind: Role, metadata: {name: x, namespace: shop}", "kind: ClusterRole, metadata: {name: x}",
		"kind: User, metadata: {name: x}", "kind: Group, metadata: {name: x}",
		"kind: Group, metadata: {name: team}, users: [x, z]",
		"kind: RoleBinding, metadata: {name: local, namespace: shop}, roleRef: {kind: Role, name: x}, subjects: [{kind: User, name: x}]",
		"kind: RoleBinding, metadata: {name: elsewhere, namespace: bank}, roleRef: {kind: Role, name: x}",
		"kind: RoleBinding, metadata: {name: shared, namespace: bank}, roleRef: {kind: ClusterRole, name: x}",
		`kind: ClusterRoleBinding, metadata: {name: global}, roleRef: {kind: ClusterRole, name: x},
			subjects: [{kind: Group, name: x}, {kind: ServiceAccount, name: x}]`,
		"kind: SecurityContextConstraints, metadata: {name: scc}, users: [z], groups: [x]",
		"kind: OAuthClientAuthorization, metadata: {name: grant}, userName: x")
	for kind, want := range map[string][]string{
		"Role":        {"delete local"},
		"ClusterRole": {"delete shared", "delete global"},
		"User":        {"delete grant", "patch local", "patch team"},
		"Group":       {"patch scc", "patch global"},
	} {
		t.Run(kind, func(t *testing.T) {
			plan, found, err := References(t.Context(), server.Client, kind, query.Selection{Name: "x"})
			wantPlan(t, plan, err, want)
			if !found {
				t.Fatal("the target was not found")
			}
			if kind != "Group" {
				return
			}
			if got := testvalue.JSON(t, plan[1].After["subjects"]); got != `[{"kind":"ServiceAccount","name":"x"}]` {
				t.Errorf("the binding keeps %s", got)
			}
		})
	}
	plan, found, err := References(t.Context(), server.Client, "User", query.Selection{Name: "z"})
	if found || plan != nil || err != nil {
		t.Errorf("for a user that does not exist, got %v, %t, %v", plan, found, err)
	}
}
