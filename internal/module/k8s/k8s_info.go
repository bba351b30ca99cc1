package k8s

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/manifest/configmap"
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var k8sInfoModule = task.NewModule("k8s_info", ansible.Rules{Empty: options.ClusterRules}, runK8sInfo)

type k8sInfoOptions struct {
	options.Cluster
	options.WaitingFor

	APIVersion     string   `option:"api_version"`
	Decode         bool     `option:"decode"`
	FieldSelectors []string `option:"field_selectors"`
	HiddenFields   []string `option:"hidden_fields"`
	Kind           string   `option:"kind"`
	LabelSelectors []string `option:"label_selectors"`
	MetadataOnly   bool     `option:"metadata_only"`
	Name           string   `option:"name"`
	Namespace      string   `option:"namespace"`
	WaitCount      *int64   `option:"wait_count"`
}

// OnlyReads implements task.ReadOnly.
func (*k8sInfoOptions) OnlyReads() bool { return true }

// runK8sInfo lists the objects that the task selects. With wait or wait_count, it first waits until they are in the state asked for.
func runK8sInfo(ctx context.Context, t *task.Task, o *k8sInfoOptions) (ansible.Result, error) {
	selection, err := o.selection(ctx)
	if err != nil {
		return nil, err
	}
	goal, err := o.ParseGoal(false, o.HiddenFields)
	if err != nil {
		return nil, err
	}
	if err := o.checkCount(goal); err != nil {
		return nil, err
	}
	o.Wait = o.Wait || o.WaitCount != nil
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	waiter := o.WaiterFor(ctx, client, goal, o.Strict)
	list := func() ([]*unstructured.Unstructured, error) { return query.List(ctx, client, selection) }
	if waiter != nil || o.WaitForKind {
		selection.Resource, err = o.ResolveKind(ctx, client, o.APIVersion, o.Kind)
	} else {
		selection.Resource, list, err = query.ResolveAndList(ctx, client, o.APIVersion, o.Kind, selection)
	}
	if cluster.IsUnknownKind(err) {
		return o.unknownKindResult(ctx, t, goal)
	}
	if err != nil {
		return nil, err
	}
	kind := selection.Resource.Kind
	isSecret := selection.Resource.Group == "" && kind == "Secret"
	if o.Decode && (o.MetadataOnly || !isSecret) {
		notice.Warn(ctx, "decode has no effect unless the kind is Secret and metadata_only is off.")
	}
	if o.Name != "" && o.Namespace == "" && selection.Resource.Namespaced {
		// The name is not looked up across namespaces, since that could return an object that the task did not mean.
		return infoResult(nil), o.reportNoMatch(ctx, t, fmt.Sprintf(
			"name finds no %s without namespace. To search all namespaces, use field_selectors: [metadata.name=%s].", kind, o.Name))
	}

	var objects []*unstructured.Unstructured
	if waiter != nil {
		if o.WaitCount != nil {
			waiter.Count = new(int(*o.WaitCount))
		}
		waiter.AllowEmpty = o.allowsEmpty(t)
		objects, err = awaitSelection(ctx, waiter, selection)
		allowedByCheckMode := waiter.AllowEmpty && o.WaitCount == nil && !t.Registered
		if err == nil && len(objects) == 0 && allowedByCheckMode {
			notice.Warn(ctx, "The wait found no %s. A real run fails here, unless an earlier task creates one.", kind)
		}
	} else {
		objects, err = list()
	}
	// A failure must not look like an empty list to a playbook that ignores errors.
	if err != nil && len(objects) == 0 {
		return nil, err
	}
	return infoResult(objects), err
}

// selection translates the options into a selection, whose Transform applies hidden_fields and decode. Its Resource is not yet set.
func (o *k8sInfoOptions) selection(ctx context.Context) (query.Selection, error) {
	if o.Kind == "" {
		return query.Selection{}, errors.New("kind is empty: name one, such as Pod")
	}
	hidden, err := redact.ParseHiddenFields(o.HiddenFields)
	if err != nil {
		return query.Selection{}, err
	}
	selection, ignored, err := query.Select(o.Namespace, o.Name, o.LabelSelectors, o.FieldSelectors)
	if ignored {
		notice.Warn(ctx, selectorsIgnoredWarning)
	}
	selection.MetadataOnly = o.MetadataOnly
	selection.Transform = func(object *unstructured.Unstructured) *unstructured.Unstructured {
		shown := hidden.Hide(object.Object)
		if o.Decode {
			// A key that is hidden in data must not come back as text.
			shown = hidden.Hide(configmap.WithStringData(shown))
		}
		return &unstructured.Unstructured{Object: shown}
	}
	return selection, err
}

// checkCount rejects a wait_count that can never be reached.
func (o *k8sInfoOptions) checkCount(goal ready.Goal) error {
	switch {
	case o.WaitCount == nil:
	case *o.WaitCount < 0:
		return errors.New("wait_count must not be negative")
	case *o.WaitCount > 1 && o.Name != "":
		return errors.New("name matches one object at most, so wait_count can never be reached; use selectors")
	case goal.Absent:
		return errors.New("wait_count needs objects to exist, so it cannot be combined with a wait for delete")
	}
	return nil
}

const selectorsIgnoredWarning = "label_selectors and field_selectors have no effect with name."

// unknownKindResult returns the result for a kind that the server does not serve: an empty list, with api_found set to false.
// A task that waits for objects to exist also gets an error or a warning.
func (o *k8sInfoOptions) unknownKindResult(ctx context.Context, t *task.Task, goal ready.Goal) (ansible.Result, error) {
	result := infoResult(nil)
	message := fmt.Sprintf("Failed to find API for resource with apiVersion %q and kind %q", o.APIVersion, o.Kind)
	result["api_found"] = false
	result["msg"] = message
	if (o.Wait || goal.Explicit()) && !goal.Absent {
		return result, o.reportNoMatch(ctx, t, message+", so there is nothing to wait for.")
	}
	return result, nil
}

// allowsEmpty reports whether finding no object is a valid outcome.
//
// A plain wait whose result is registered is a query, and the empty list is its result. Otherwise it is a gate for the
// next tasks. In check mode a gate may find nothing only because the tasks before it have created nothing.
func (o *k8sInfoOptions) allowsEmpty(t *task.Task) bool {
	switch {
	case len(o.WaitFor)+len(o.WaitForAny) > 0:
		return false
	case o.WaitCount != nil:
		return *o.WaitCount == 0
	}
	return !o.Wait || t.Registered || t.CheckMode
}

// reportNoMatch reports a selection that cannot match any object: as an error, or as a warning if finding nothing is allowed.
func (o *k8sInfoOptions) reportNoMatch(ctx context.Context, t *task.Task, why string) error {
	if !o.allowsEmpty(t) {
		return errors.New(why)
	}
	notice.Warn(ctx, "%s", why)
	return nil
}

// awaitSelection waits until the selected objects meet the waiter's goal, and returns them, also together with an error.
// It applies metadata_only and Transform only afterwards, because the wait needs the objects' status.
func awaitSelection(ctx context.Context, waiter *ready.Waiter, selection query.Selection) ([]*unstructured.Unstructured, error) {
	started := time.Now()
	objects, err := waiter.Selected(ctx, selection)
	for i, object := range objects {
		if selection.MetadataOnly {
			object = query.MetadataOf(object.Object)
		}
		objects[i] = selection.Transform(object)
	}
	if err != nil {
		err = fmt.Errorf("Failed to gather information about %s(s) even after waiting for %d seconds: %w",
			selection.Resource.Kind, min(time.Since(started), max(waiter.Timeout, 0))/time.Second, err)
	}
	return objects, err
}

// infoResult returns the result that lists the objects.
func infoResult(objects []*unstructured.Unstructured) ansible.Result {
	resources := make([]any, len(objects))
	for i, object := range objects {
		resources[i] = object.Object
	}
	return ansible.Result{"api_found": true, "resources": resources}
}
