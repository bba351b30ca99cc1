package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay"
	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/manifest"
	"kubeplay/internal/manifest/configmap"
	"kubeplay/internal/query"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
	"kubeplay/internal/task/definitions"
	"kubeplay/internal/task/options"
)

var k8sLookupSpec = sync.OnceValues(func() (ansible.Spec, error) {
	return ansible.LoadSpec(kubeplay.Collection, "plugins/lookup/k8s.yml")
})

type k8sLookupOptions struct {
	options.Cluster
	definitions.Source

	APIVersion    string `option:"api_version"`
	ClusterInfo   string `option:"cluster_info"`
	Decode        bool   `option:"decode"`
	FieldSelector string `option:"field_selector"`
	Kind          string `option:"kind"`
	LabelSelector string `option:"label_selector"`
	Name          string `option:"resource_name"`
	Namespace     string `option:"namespace"`
}

// lookupArgs returns a lookup's arguments without the null and the unknown ones, and warns of the unknown ones.
// They are not an error, because kubernetes.core never checked a lookup's options, so playbooks have them.
func lookupArgs(ctx context.Context, spec ansible.Spec, args *ansible.Value) map[string]any {
	given, _ := args.Any.(map[string]any)
	known := map[string]bool{}
	for name, option := range spec {
		known[name] = true
		for _, alias := range option.Aliases {
			known[alias] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !known[name] {
			notice.Warn(ctx, "The lookup has no option %s, so it has no effect. ansible-doc -t lookup lists the options.", name)
		}
	}
	maps.DeleteFunc(given, func(name string, value any) bool { return !known[name] || value == nil })
	return given
}

// lookUpK8s serves the k8s lookup. It returns the objects that match, or the cluster_info that was asked for, under the key found.
func lookUpK8s(ctx context.Context, t *task.Task, args *ansible.Value) (ansible.Result, error) {
	spec, err := k8sLookupSpec()
	if err != nil {
		return nil, err
	}
	// This mask is for errors only. The task's own would also rewrite the data, such as a Secret that holds the token in use.
	var mask redact.Mask
	var o k8sLookupOptions
	var found []any
	rules := t.PrepareInventory(spec, ansible.Rules{Empty: options.ClusterRules})
	binder := ansible.Binder{Module: "k8s lookup", Spec: spec, Rules: rules, Mask: &mask}
	err = binder.Bind(ctx, lookupArgs(ctx, spec, args), &o)
	if err == nil {
		found, err = o.find(ctx, t, &mask)
	}
	if err != nil {
		return nil, notice.WithHint(errors.New(mask.Message(err.Error())), "%s", mask.Message(notice.HintOf(err)))
	}
	return ansible.Result{"found": found}, nil
}

// find connects to the cluster, and returns the objects that the lookup selects, or the information that cluster_info asks for.
// If resource_definition or src is given, its first object overwrites the kind, name and namespace in o.
func (o *k8sLookupOptions) find(ctx context.Context, t *task.Task, mask *redact.Mask) ([]any, error) {
	access, err := o.Access(mask)
	if err != nil {
		return nil, err
	}
	client, err := options.ConnectWithInventory(ctx, t, access, mask, "Could not create API client")
	if err != nil {
		return nil, err
	}
	if o.ClusterInfo != "" {
		info, err := clusterInfo(ctx, client, o.ClusterInfo)
		return []any{info}, err
	}
	if err := o.takeNamesFromDefinition(ctx, t); err != nil {
		return nil, err
	}
	if o.Kind == "" {
		return nil, errors.New("Error: no Kind specified. Use the 'kind' parameter, " +
			"or provide an object YAML configuration using the 'resource_definition' parameter.")
	}
	return o.listObjects(ctx, client)
}

// takeNamesFromDefinition sets the API version, kind, name and namespace from the first object in resource_definition or src, if any.
func (o *k8sLookupOptions) takeNamesFromDefinition(ctx context.Context, t *task.Task) error {
	if !o.HasSrc() && !o.HasDefinition() {
		return nil
	}
	defaults := manifest.Defaults{APIVersion: o.APIVersion, Kind: o.Kind, Name: o.Name, Namespace: o.Namespace}
	objects, err := definitions.NewLoader(t, o.Source, options.Seconds(o.RequestTimeout)).Load(ctx, defaults)
	if err != nil {
		return err
	}
	if len(objects) == 0 {
		return errors.New("resource_definition or src holds no object to look up")
	}
	if len(objects) > 1 {
		notice.Warn(ctx, "The k8s lookup reads only the first of the %d objects that are defined.", len(objects))
	}
	first := objects[0]
	o.APIVersion = cmp.Or(first.GetAPIVersion(), o.APIVersion)
	o.Kind = first.GetKind()
	o.Name = first.GetName()
	o.Namespace = first.GetNamespace()
	return nil
}

// listObjects returns the named object, or the objects that the selectors match.
// A name without a namespace, for a namespaced kind, gives a warning and no objects.
func (o *k8sLookupOptions) listObjects(ctx context.Context, client *cluster.Client) ([]any, error) {
	selection := query.Selection{Namespace: o.Namespace, Name: o.Name}
	if o.Name == "" {
		selection.Labels = o.LabelSelector
		selection.Fields = o.FieldSelector
	}
	resource, list, err := query.ResolveAndList(ctx, client, o.APIVersion, o.Kind, selection)
	if err != nil {
		return nil, err
	}
	switch {
	case o.Name == "":
	case o.Namespace == "" && resource.Namespaced:
		notice.Warn(ctx, "resource_name finds no %s without namespace. "+
			"To search all namespaces, use field_selector='metadata.name=%s'.", resource.Kind, o.Name)
		return []any{}, nil
	case o.LabelSelector+o.FieldSelector != "":
		notice.Warn(ctx, "label_selector and field_selector have no effect with resource_name.")
	}
	isSecret := resource.Group == "" && resource.Kind == "Secret"
	if o.Decode && !isSecret {
		notice.Warn(ctx, "decode has no effect unless the kind is Secret.")
	}
	objects, err := list()
	found := make([]any, len(objects))
	for i, object := range objects {
		found[i] = object.Object
		if o.Decode {
			found[i] = configmap.WithStringData(object.Object)
		}
	}
	return found, err
}

// clusterInfo returns what the option cluster_info names: the server's version, or else the names of its API groups.
func clusterInfo(ctx context.Context, client *cluster.Client, name string) (any, error) {
	server := client.Typed().Discovery().RESTClient()
	if name == "version" {
		version, err := server.Get().AbsPath("/version").Do(ctx).Raw()
		return map[string]any{"kubernetes": json.RawMessage(version)}, err
	}
	var list metav1.APIGroupList
	err := server.Get().AbsPath("/apis").Do(ctx).Into(&list)
	groups := []string{""}
	for _, group := range list.Groups {
		groups = append(groups, group.Name)
	}
	return groups, err
}
