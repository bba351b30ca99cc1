package k8s

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/manifest"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
	"kubeplay/internal/task/definitions"
	"kubeplay/internal/task/options"
)

var k8sServiceModule = task.NewModule("k8s_service", ansible.Rules{Empty: options.ClusterRules}, runK8sService)

type k8sServiceOptions struct {
	options.Cluster
	definitions.Source

	Apply     bool             `option:"apply"`
	Force     bool             `option:"force"`
	MergeType []string         `option:"merge_type"`
	Name      string           `option:"name"`
	Namespace string           `option:"namespace"`
	Ports     []map[string]any `option:"ports"`
	Selector  map[string]any   `option:"selector"`
	State     apply.State      `option:"state"`
	Type      string           `option:"type"`
}

// runK8sService writes or deletes one Service, which the options and an optional definition describe.
func runK8sService(ctx context.Context, t *task.Task, o *k8sServiceOptions) (ansible.Result, error) {
	loader := definitions.NewLoader(t, o.Source, options.Seconds(o.RequestTimeout))
	objects, err := loader.Load(ctx, manifest.Defaults{APIVersion: "v1", Kind: "Service", Name: o.Name})
	if err != nil {
		return nil, err
	}
	if len(objects) != 1 || objects[0].GetKind() != "Service" {
		return nil, fmt.Errorf("the definition must be one Service, but has %d objects or another kind; "+
			"the k8s module takes any", len(objects))
	}
	o.overlay(objects[0])
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	if slices.Contains(o.MergeType, "json") {
		notice.Warn(ctx, "merge_type json has no effect: use k8s_json_patch for a JSON patch.")
		o.MergeType = slices.DeleteFunc(o.MergeType, func(name string) bool { return name == "json" })
	}
	applier := &apply.Applier{
		Client:     client,
		State:      o.State,
		Strategy:   writeStrategy(ctx, o.Apply, o.Force),
		PatchTypes: patchTypes(o.MergeType),
		DryRun:     t.CheckMode,
		Strict:     o.Strict,
	}
	setsSpec := o.Type != "" || len(o.Selector) > 0 || len(o.Ports) > 0
	if option := o.EmptyOption(t); option != "" && !setsSpec {
		applier.KeepFields = ansible.EmptyError(option+" is empty", "strips the Service of all but its name")
	}
	return definitions.Apply(ctx, t, applier, objects, redact.HiddenFields{})
}

// overlay writes the options into the Service's definition. The selector is merged, and the other options replace their fields.
// A field that neither gives is set to null, which removes it from the live Service.
func (o *k8sServiceOptions) overlay(service *unstructured.Unstructured) {
	service.SetName(o.Name)
	service.SetNamespace(o.Namespace)
	spec := map[string]any{"type": nil, "selector": nil, "ports": nil}
	defined, _ := service.Object["spec"].(map[string]any)
	maps.Copy(spec, defined)
	if o.Type != "" {
		spec["type"] = o.Type
	}
	if len(o.Selector) > 0 {
		selector := map[string]any{}
		defined, _ := spec["selector"].(map[string]any)
		maps.Copy(selector, defined)
		maps.Copy(selector, o.Selector)
		spec["selector"] = selector
	}
	if len(o.Ports) > 0 {
		ports := make([]any, len(o.Ports))
		for i, port := range o.Ports {
			ports[i] = port
		}
		spec["ports"] = ports
	}
	service.Object["spec"] = spec
}
