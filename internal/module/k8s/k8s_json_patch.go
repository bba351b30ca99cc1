package k8s

import (
	"context"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/manifest/sops"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
	"kubeplay/internal/task/definitions"
	"kubeplay/internal/task/options"
)

var k8sJSONPatchModule = task.NewModule("k8s_json_patch", ansible.Rules{Empty: options.ClusterRules}, runK8sJSONPatch)

type k8sJSONPatchOptions struct {
	options.Cluster
	options.ObjectRef
	options.WaitingFor

	HiddenFields []string          `option:"hidden_fields"`
	Patch        []map[string]any  `option:"patch"`
	Subresource  apply.Subresource `option:"subresource"`
}

// runK8sJSONPatch applies a JSON patch (RFC 6902) to one existing object.
func runK8sJSONPatch(ctx context.Context, t *task.Task, o *k8sJSONPatchOptions) (ansible.Result, error) {
	hidden, err := redact.ParseHiddenFields(o.HiddenFields)
	if err != nil {
		return nil, err
	}
	goal, err := o.ParseGoal(false, o.HiddenFields)
	if err != nil {
		return nil, err
	}
	objects, err := definitions.NewLoader(t, definitions.Source{}, 0).Load(ctx, o.Defaults())
	if err != nil {
		return nil, err
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	if err := o.maskAndCheckValues(t); err != nil {
		return nil, err
	}
	applier := &apply.Applier{
		Client:      client,
		State:       apply.Patched,
		Strategy:    apply.JSONPatch,
		Operations:  o.Patch,
		Subresource: o.Subresource,
		Waiter:      o.WaiterFor(ctx, client, goal, o.Strict),
		KindTimeout: o.KindTimeout(),
		DryRun:      t.CheckMode,
		Strict:      o.Strict,
	}
	result, err := definitions.Apply(ctx, t, applier, objects, hidden)
	delete(result, "method")
	maps.Copy(result, task.StatusKeys(err))
	return result, err
}

// maskAndCheckValues masks the values in a patch for a Secret, and rejects an operation that would write SOPS ciphertext.
func (o *k8sJSONPatchOptions) maskAndCheckValues(t *task.Task) error {
	for i, operation := range o.Patch {
		// Both helpers take objects, so the value is wrapped as the data of one.
		data := map[string]any{"value": operation["value"]}
		wrapped := &unstructured.Unstructured{Object: map[string]any{"kind": o.Kind, "data": data}}
		t.Mask.Object(wrapped)
		if operation["op"] != "test" && sops.CheckObject(wrapped) != nil {
			return sops.Error(fmt.Sprintf("the value of operation %d", i+1))
		}
	}
	return nil
}
