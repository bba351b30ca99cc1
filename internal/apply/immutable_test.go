//go:build integration

package apply_test

import (
	"context"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"kubeplay/internal/apply"
	"kubeplay/tests/rig/testcluster"
)

func TestImmutableFieldsMatchesServerMessages(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	client := direct(t)
	const pod = `{nodeSelector: {no-such: node}, containers: [{name: main, image: none, args: [x%[1]d]}]}`
	const workload = `spec: {replicas: 0, selector: {matchLabels: {app: x%[1]d}}, ` +
		`template: {metadata: {labels: {app: x%[1]d}}, spec: ` + pod + `}}`
	for _, definition := range []string{
		`{apiVersion: apps/v1, kind: Deployment, ` + workload + `}`,
		`{apiVersion: apps/v1, kind: StatefulSet, ` + workload + `}`,
		`{apiVersion: v1, kind: Pod, spec: {serviceAccountName: own, ` + pod[1:] + `}`,
		`{apiVersion: v1, kind: Secret, type: example.com/x%d}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: x%d}}`,
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/none, parameters: {a: x%d}}`,
		`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: %d}`,
	} {
		version := func(n int) *unstructured.Unstructured {
			object := &unstructured.Unstructured{}
			if err := yaml.Unmarshal(fmt.Appendf(nil, definition, n), object); err != nil {
				t.Fatal(err)
			}
			object.SetNamespace(namespace)
			object.SetName(namespace)
			return object
		}
		account := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "ServiceAccount", "metadata": map[string]any{"name": "own", "namespace": namespace},
		}}
		for _, object := range []*unstructured.Unstructured{account, version(1)} {
			runOne(t, &apply.Applier{Client: client, State: apply.Created}, object)
		}
		remover := &apply.Applier{Client: client, State: apply.Absent}
		defer remover.Run(context.WithoutCancel(t.Context()), []*unstructured.Unstructured{version(1)})
		applier := &apply.Applier{Client: client, State: apply.Present, Recreate: true, DryRun: true}
		outcome := applier.Run(t.Context(), []*unstructured.Unstructured{version(2)})[0]
		if outcome.Action != "recreate" {
			t.Errorf("%s: %v", outcome.Title(), outcome.Err)
		}
	}
}
