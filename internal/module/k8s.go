package module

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
)

type k8sOptions struct {
	clusterOptions
	nameOptions
	sourceOptions
	waitForOptions

	AllNamespaces   bool              `option:"all_namespaces"`
	AppendHash      bool              `option:"append_hash"`
	Apply           bool              `option:"apply"`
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

var k8sRules = ansible.Rules{MutuallyExclusive: [][]string{
	{"resource_definition", "src"},
	{"merge_type", "apply"},
	{"template", "resource_definition"},
	{"template", "src"},
	{"name", "generate_name"},
}}

func init() {
	register("k8s", k8sRules, runK8s)
	register("okd_k8s", k8sRules, runK8s)
}

func runK8s(ctx context.Context, t *task, o *k8sOptions) (ansible.Result, error) {
	if err := o.checkWrites(ctx); err != nil {
		return nil, err
	}
	if err := o.checkPrune(t); err != nil {
		return nil, err
	}
	hidden, err := redact.ParseHiddenFields(o.HiddenFields)
	if err != nil {
		return nil, err
	}
	goal, err := o.parseWaitFor(o.State == apply.Absent, o.HiddenFields)
	if err != nil {
		return nil, err
	}
	selector, err := query.ParseSelector(o.LabelSelectors)
	if err != nil {
		return nil, err
	}
	objects, err := o.objects(ctx, t)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(rejectEncrypted(o.State, objects...), o.checkPruneAnnotations(objects)); err != nil {
		return nil, err
	}
	if err := o.checkAllNamespaces(t, selector); err != nil {
		return nil, err
	}
	if o.Prune != nil && o.State != apply.Absent && len(objects) == 0 && !o.Prune.AllowEmpty {
		nothing := errors.New("the task defines no object, so it would prune the whole set. If that is meant, set prune.allow_empty, or use state: absent")
		return nil, errors.Join(t.checkSourcesComplete(ctx, o.sourceOptions), nothing)
	}
	client, err := t.connect(ctx, o.clusterOptions)
	if err != nil {
		return nil, err
	}
	if err := o.Validate.check(ctx, client, objects, o.Strict); err != nil {
		return nil, err
	}
	entries, err := o.entries(ctx, t, client, objects, selector)
	if err == nil && o.State != apply.Absent {
		err = t.checkDefinedOnce(ctx, client, objectsOf(entries))
	}
	if err != nil {
		return nil, err
	}
	applier := o.applier(ctx, t, client, goal)
	applier.DeleteIf = selector
	if option := o.emptySource(t); option != "" {
		applier.KeepFields = ansible.EmptyError(option+" is empty", "strips the object of all but its name")
	}
	if o.Prune != nil {
		return t.applySet(ctx, applier, o.set(ctx, t), entries, hidden)
	}
	changes := applier.Run(ctx, objectsOf(entries))
	result, err := t.reportEntries(ctx, applier, entries, changes, hidden)
	return result.With("changes", summary(changes, true)), err
}

// checkWrites is for the options that contradict each other only by their values.
func (o *k8sOptions) checkWrites(ctx context.Context) error {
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
		return errors.New("patch_all cannot stand beside force or apply, which would remove from each match what the patch lacks")
	case o.Subresource == "":
	case o.State == apply.Absent || o.State == apply.Created:
		return fmt.Errorf("a subresource can only be updated: use state present or patched, not %s", o.State)
	case o.Apply && o.ServerSideApply == nil:
		return errors.New("a subresource cannot keep the annotation that apply needs: add server_side_apply, or leave apply out")
	}
	return nil
}

func (o *k8sOptions) objects(ctx context.Context, t *task) ([]*unstructured.Unstructured, error) {
	if o.Prune != nil && o.State == apply.Absent {
		return nil, nil
	}
	if o.Template != nil && t.Templates == nil {
		return nil, errors.New("template is rendered by Ansible; without it, use definition or src")
	}
	if o.DeleteAll && o.Kind == "" && o.deletesAll() {
		return nil, errors.New("'kind' option is required to specify the resource type.")
	}
	defaults := o.defaults()
	defaults.GenerateName = o.GenerateName
	objects, err := t.definitions(ctx, o.sourceOptions, defaults, seconds(o.RequestTimeout))
	if o.State != apply.Absent {
		// In a delete, it may be a custom kind whose name ends in List.
		objects = slices.DeleteFunc(objects, isBareList)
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

func (o *k8sOptions) applier(ctx context.Context, t *task, client *cluster.Client, goal ready.Goal) *apply.Applier {
	applier := &apply.Applier{
		Client:          client,
		State:           o.State,
		Strategy:        strategy(ctx, o.Apply, o.Force),
		PatchTypes:      patchTypes(o.MergeType),
		Delete:          metav1.DeleteOptions{GracePeriodSeconds: o.DeleteOptions.GracePeriodSeconds, PropagationPolicy: o.DeleteOptions.PropagationPolicy},
		Waiter:          o.waiterFor(ctx, client, goal, o.Strict),
		KindTimeout:     o.kindTimeout(),
		Subresource:     o.Subresource,
		Recreate:        o.Recreate,
		RecreateTimeout: seconds(o.WaitTimeout),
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

func strategy(ctx context.Context, threeWay, force bool) apply.Strategy {
	switch {
	case threeWay && force:
		notice.Warn(ctx, "force has no effect beside apply: true.")
		return apply.ClientSide
	case threeWay:
		return apply.ClientSide
	case force:
		return apply.Replace
	}
	return apply.Merge
}

func patchTypes(mergeTypes []string) []types.PatchType {
	chosen := make([]types.PatchType, len(mergeTypes))
	for i, name := range mergeTypes {
		chosen[i] = types.PatchType("application/" + name + "-patch+json")
	}
	return chosen
}
