package k8s

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	for i, operation := range o.Patch {
		values := map[string]any{"value": operation["value"]}
		written := &unstructured.Unstructured{Object: map[string]any{"kind": o.Kind, "data": values}}
		t.Mask.Object(written)
		if operation["op"] != "test" && sops.CheckObject(written) != nil {
			return nil, sops.Error(fmt.Sprintf("the value of operation %d", i+1))
		}
	}
	result, err := definitions.Apply(ctx, t, &apply.Applier{
		Client: client, State: apply.Patched, Strategy: apply.JSONPatch, Operations: o.Patch, Subresource: o.Subresource,
		Waiter: o.WaiterFor(ctx, client, goal, o.Strict), KindTimeout: o.KindTimeout(), DryRun: t.CheckMode, Strict: o.Strict,
	}, objects, hidden)
	delete(result, "method")
	if refusal, refused := errors.AsType[*apierrors.StatusError](err); refused {
		result["status"] = refusal.ErrStatus.Code
		result["error"] = refusal.ErrStatus.Code
	}
	return result, err
}
