package k8s

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/manifest/configmap"
	"kubeplay/internal/openshift"
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
	"kubeplay/internal/task/definitions"
	"kubeplay/internal/task/options"
)

// The two modules differ only in that okd_k8s requests a Project, and leaves alone the images that triggers own.
var (
	k8sModule    = task.NewModule("k8s", k8sRules, runK8s)
	okdK8sModule = task.NewModule("okd_k8s", k8sRules, runK8s)
)

var k8sRules = ansible.Rules{
	MutuallyExclusive: [][]string{
		{"resource_definition", "src"},
		{"merge_type", "apply"},
		{"template", "resource_definition"},
		{"template", "src"},
		{"name", "generate_name"},
	},
	Empty: slices.Concat(options.ClusterRules, k8sEmptyRules),
}

var k8sEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"name", "src"},
		Effect:  "deletes every object of its kind",
		Null:    true,
		When:    deletesWholeKind,
	},
	{
		Options: []string{"resource_definition", "template"},
		Effect:  "deletes every object of its kind",
		Null:    true,
		When: func(v ansible.Values) bool {
			// An empty definition that is not null turns delete_all off.
			return deletesWholeKind(v) && v["resource_definition"] == nil && v["template"] == nil
		},
	},
	{
		Options: []string{"label_selectors"},
		Effect:  "deletes objects that a selector would exclude",
		Null:    true,
		When: func(v ansible.Values) bool {
			return v["state"] == "absent" && v.Any("label_selectors") || deletesWholeKind(v)
		},
	},
	{
		Options: []string{"label_selectors"},
		Effect:  "writes definitions that a selector would leave out",
		Outcome: ansible.Warn,
		When:    options.StateIsNot("absent"),
	},
}

// deletesWholeKind reports whether the task has delete_all, and nothing that narrows it down to some objects of the kind.
func deletesWholeKind(v ansible.Values) bool {
	return v["state"] == "absent" && v.Any("delete_all") && !v.Any("name", "resource_definition", "src", "template", "label_selectors")
}

type k8sOptions struct {
	options.Cluster
	options.ObjectRef
	definitions.Source
	options.WaitingFor

	AllNamespaces   bool              `option:"all_namespaces"`
	AppendHash      bool              `option:"append_hash"`
	Apply           bool              `option:"apply"`
	Atomic          bool              `option:"atomic"`
	ContinueOnError bool              `option:"continue_on_error"`
	DeleteAll       bool              `option:"delete_all"`
	DeleteOptions   deleteOptions     `option:"delete_options"`
	Force           bool              `option:"force"`
	GenerateName    string            `option:"generate_name"`
	HiddenFields    []string          `option:"hidden_fields"`
	LabelSelectors  []string          `option:"label_selectors"`
	MergeType       []string          `option:"merge_type"`
	Parallel        bool              `option:"parallel"`
	PatchAll        bool              `option:"patch_all"`
	Prune           *pruneOptions     `option:"prune"`
	Recreate        bool              `option:"recreate"`
	ServerSideApply *serverSideApply  `option:"server_side_apply"`
	State           apply.State       `option:"state"`
	Subresource     apply.Subresource `option:"subresource"`
	Template        any               `option:"template"`
	Validate        *validateOptions  `option:"validate"`
}

type serverSideApply struct {
	FieldManager   string `option:"field_manager"`
	ForceConflicts bool   `option:"force_conflicts"`
}

type deleteOptions struct {
	GracePeriodSeconds *int64                      `option:"gracePeriodSeconds"`
	PropagationPolicy  *metav1.DeletionPropagation `option:"propagationPolicy"`
	Preconditions      struct {
		ResourceVersion *string    `option:"resourceVersion"`
		UID             *types.UID `option:"uid"`
	} `option:"preconditions"`
}

// runK8s creates, updates or deletes the objects that the task defines. With prune, it also deletes those that have left the set.
// It checks the options and the definitions before it connects, and the objects before it writes the first.
func runK8s(ctx context.Context, t *task.Task, o *k8sOptions) (ansible.Result, error) {
	if err := cmp.Or(o.checkAtomic(), o.checkCombinations(ctx)); err != nil {
		return nil, err
	}
	o.Wait = o.Wait || o.Atomic
	if err := o.checkPrune(t); err != nil {
		return nil, err
	}
	hidden, err := redact.ParseHiddenFields(o.HiddenFields)
	if err != nil {
		return nil, err
	}
	goal, err := o.ParseGoal(o.State == apply.Absent, o.HiddenFields)
	if err != nil {
		return nil, err
	}
	selector, err := query.ParseSelector(o.LabelSelectors)
	if err != nil {
		return nil, err
	}
	loader := definitions.NewLoader(t, o.Source, options.Seconds(o.RequestTimeout))
	objects, err := o.loadObjects(ctx, t, loader)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(definitions.RejectEncrypted(o.State, objects...), o.checkPruneAnnotations(objects)); err != nil {
		return nil, err
	}
	if err := o.checkAllNamespaces(t, selector); err != nil {
		return nil, err
	}
	if err := o.checkSetNotEmpty(ctx, loader, objects); err != nil {
		return nil, err
	}

	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	if err := o.Validate.check(ctx, client, objects, o.Strict); err != nil {
		return nil, err
	}
	entries, err := o.selectEntries(ctx, t, client, objects, selector)
	if err != nil {
		return nil, err
	}
	selected := definitions.ObjectsOf(entries)
	if o.State != apply.Absent {
		if err := loader.CheckDefinedOnce(ctx, client, selected); err != nil {
			return nil, err
		}
	}

	applier := o.newApplier(ctx, t, client, goal)
	applier.DeleteIf = selector
	if option := o.EmptyOption(t); option != "" {
		applier.KeepFields = ansible.EmptyError(option+" is empty", "strips the object of all but its name")
	}
	report := definitions.Report{Task: t, Hidden: hidden, ContinueOnError: o.ContinueOnError, Atomic: o.Atomic}
	if o.Prune != nil {
		return applySet(ctx, t, applier, o.pruneSet(ctx, t, loader), entries, report)
	}
	if o.Atomic {
		return applyAtomically(ctx, applier, entries, report)
	}
	return report.Result(ctx, entries, applier.Run(ctx, selected))
}

// checkCombinations rejects option values that contradict each other, and warns of those that then have no effect.
func (o *k8sOptions) checkCombinations(ctx context.Context) error {
	if o.Recreate && (o.State == apply.Patched || o.State == apply.Created || o.Subresource != "") {
		notice.Warn(ctx, "recreate has no effect unless state is present and no subresource is given.")
	}
	if o.WaitForKind && o.State == apply.Absent {
		notice.Warn(ctx, "wait_for_kind has no effect when state is absent.")
	}
	switch {
	case o.PatchAll && o.State != apply.Patched:
		return errors.New("patch_all needs state: patched")
	case o.PatchAll && (o.Force || o.Apply):
		return errors.New("patch_all cannot be combined with force or apply, which would remove from each match what the patch lacks")
	case o.Subresource == "":
	case o.State == apply.Absent || o.State == apply.Created:
		return fmt.Errorf("a subresource can only be updated: use state present or patched, not %s", o.State)
	case o.Apply && o.ServerSideApply == nil:
		return errors.New("a subresource cannot keep the annotation that apply needs: add server_side_apply, or leave apply out")
	}
	return nil
}

// loadObjects returns the objects that the task defines, with append_hash applied. A task that deletes a whole set defines none.
func (o *k8sOptions) loadObjects(ctx context.Context, t *task.Task, loader *definitions.Loader) ([]*unstructured.Unstructured, error) {
	if o.Prune != nil && o.State == apply.Absent {
		return nil, nil
	}
	if o.Template != nil && t.Templates == nil {
		return nil, errors.New("template is rendered by Ansible; without it, use definition or src")
	}
	if o.DeleteAll && o.Kind == "" && o.deletesAll() {
		return nil, errors.New("'kind' option is required to specify the resource type.")
	}
	defaults := o.Defaults()
	defaults.GenerateName = o.GenerateName
	objects, err := loader.Load(ctx, defaults)
	if o.State != apply.Absent {
		// A delete keeps such an object, since there it may select a custom kind whose name ends in List.
		objects = slices.DeleteFunc(objects, definitions.IsBareList)
	}
	if err != nil || !o.AppendHash {
		return objects, err
	}
	for _, object := range objects {
		if err := configmap.AppendHash(object); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// newApplier translates the options into an applier, and extends it with OpenShift's special cases.
func (o *k8sOptions) newApplier(ctx context.Context, t *task.Task, client *cluster.Client, goal ready.Goal) *apply.Applier {
	applier := &apply.Applier{
		Client:     client,
		State:      o.State,
		Strategy:   writeStrategy(ctx, o.Apply, o.Force),
		PatchTypes: patchTypes(o.MergeType),
		Delete: metav1.DeleteOptions{
			GracePeriodSeconds: o.DeleteOptions.GracePeriodSeconds,
			PropagationPolicy:  o.DeleteOptions.PropagationPolicy,
		},
		Atomic:          o.Atomic,
		Waiter:          o.WaiterFor(ctx, client, goal, o.Strict),
		KindTimeout:     o.KindTimeout(),
		Subresource:     o.Subresource,
		Recreate:        o.Recreate,
		RecreateTimeout: options.Seconds(o.WaitTimeout),
		DryRun:          t.CheckMode,
		Strict:          o.Strict,
		ContinueOnError: o.ContinueOnError,
		Parallel:        o.Parallel,
	}
	if given := o.DeleteOptions.Preconditions; given.UID != nil || given.ResourceVersion != nil {
		applier.Delete.Preconditions = &metav1.Preconditions{UID: given.UID, ResourceVersion: given.ResourceVersion}
	}
	if o.ServerSideApply != nil && o.Apply {
		applier.Strategy = apply.ServerSide
		applier.Manager = o.ServerSideApply.FieldManager
		applier.ForceConflicts = o.ServerSideApply.ForceConflicts
	} else if o.ServerSideApply != nil && o.State != apply.Absent {
		notice.Warn(ctx, "server_side_apply has no effect without apply: true.")
	}
	return openshift.Extend(applier, t.Module == "okd_k8s")
}

// writeStrategy returns how an existing object is updated, given the options apply and force. apply takes precedence.
func writeStrategy(ctx context.Context, useApply, force bool) apply.Strategy {
	switch {
	case useApply:
		if force {
			notice.Warn(ctx, "force has no effect with apply: true.")
		}
		return apply.ClientSide
	case force:
		return apply.Replace
	}
	return apply.Merge
}

// patchTypes converts the values of merge_type to the content types of a patch.
func patchTypes(mergeTypes []string) []types.PatchType {
	chosen := make([]types.PatchType, len(mergeTypes))
	for i, name := range mergeTypes {
		chosen[i] = types.PatchType("application/" + name + "-patch+json")
	}
	return chosen
}

// summarize returns the apiVersion, kind, namespace and name of each object that changed.
func summarize(changes apply.ChangeSet) []map[string]any {
	entries := []map[string]any{}
	for _, change := range changes.Changed() {
		entries = append(entries, map[string]any{
			"apiVersion": change.Object.GetAPIVersion(),
			"kind":       change.Object.GetKind(),
			"namespace":  change.Object.GetNamespace(),
			"name":       change.Object.GetName(),
		})
	}
	return entries
}
