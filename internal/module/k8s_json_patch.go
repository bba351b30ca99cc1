package module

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
)

type k8sJSONPatchOptions struct {
	clusterOptions
	nameOptions
	waitForOptions

	HiddenFields []string          `option:"hidden_fields"`
	Patch        []map[string]any  `option:"patch"`
	Subresource  apply.Subresource `option:"subresource"`
}

func init() { register("k8s_json_patch", ansible.Rules{}, runK8sJSONPatch) }

func runK8sJSONPatch(ctx context.Context, t *task, o *k8sJSONPatchOptions) (ansible.Result, error) {
	hidden, err := redact.ParseHiddenFields(o.HiddenFields)
	if err != nil {
		return nil, err
	}
	goal, err := o.parseWaitFor(false, o.HiddenFields)
	if err != nil {
		return nil, err
	}
	objects, err := t.definitions(ctx, sourceOptions{}, o.defaults(), 0)
	if err != nil {
		return nil, err
	}
	client, err := t.connect(ctx, o.clusterOptions)
	if err != nil {
		return nil, err
	}
	for i, operation := range o.Patch {
		values := map[string]any{"value": operation["value"]}
		written := &unstructured.Unstructured{Object: map[string]any{"kind": o.Kind, "data": values}}
		t.mask.Object(written)
		if operation["op"] != "test" && sops.CheckObject(written) != nil {
			return nil, sops.Error(fmt.Sprintf("the value of operation %d", i+1))
		}
	}
	result, err := t.applyEntries(ctx, &apply.Applier{
		Client: client, State: apply.Patched, Strategy: apply.JSONPatch, Operations: o.Patch, Subresource: o.Subresource,
		Waiter: o.waiterFor(ctx, client, goal, o.Strict), KindTimeout: o.kindTimeout(), DryRun: t.CheckMode, Strict: o.Strict,
	}, entriesOf(objects), hidden)
	delete(result, "method")
	if refusal, refused := errors.AsType[*apierrors.StatusError](err); refused {
		result["status"] = refusal.ErrStatus.Code
		result["error"] = refusal.ErrStatus.Code
	}
	return result, err
}
