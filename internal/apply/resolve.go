package apply

import (
	"context"
	"fmt"

	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
	"kubeplay/internal/ready"
)

// resolveAll looks each distinct kind up once. A kind that is not found is tried again when its turn comes.
func (a *Applier) resolveAll(ctx context.Context, items []*Item) {
	type kind struct{ apiVersion, name string }
	var kinds []kind
	users := map[kind][]*Item{}
	for _, it := range items {
		key := kind{it.Definition.GetAPIVersion(), it.Definition.GetKind()}
		if users[key] == nil {
			kinds = append(kinds, key)
		}
		users[key] = append(users[key], it)
	}
	parallel.Each(len(kinds), concurrency, func(i int) {
		resource, err := a.Client.Resolve(ctx, kinds[i].apiVersion, kinds[i].name)
		for _, it := range users[kinds[i]] {
			if err == nil {
				a.place(it, resource)
			} else if !cluster.IsUnknownKind(err) {
				it.unreachable = err
			}
		}
	})
}

func (a *Applier) resolve(ctx context.Context, it *Item) error {
	if it.Resolved {
		return nil
	}
	// A webhook or API server that an earlier object brought may have mended discovery; a silent server has not.
	if it.unreachable != nil && !refused(it.unreachable) {
		return it.unreachable
	}
	lookUp := a.Client.Resolve
	if it.awaitsCRD() && !a.DryRun {
		lookUp = a.Client.AwaitKind
	}
	resource, err := lookUp(ctx, it.Definition.GetAPIVersion(), it.Definition.GetKind())
	if err != nil && a.KindTimeout != nil && a.State != Absent && !a.DryRun {
		resource, err = ready.Kind(ctx, a.Client, it.Definition.GetAPIVersion(), it.Definition.GetKind(), a.kindDeadline())
	}
	if err == nil {
		a.place(it, resource)
	}
	return err
}

// place gives the object its kind's true name, and the namespace that it is meant for.
func (a *Applier) place(it *Item, resource cluster.Resource) {
	it.Resource = resource
	it.Resolved = true
	it.Definition.SetAPIVersion(resource.APIVersion())
	it.Definition.SetKind(resource.Kind)
	switch {
	case !resource.Namespaced:
		it.Definition.SetNamespace("")
	case it.Definition.GetNamespace() == "" && a.State != Absent:
		it.Definition.SetNamespace(a.Client.Namespace())
	}
	a.hooks.AfterResolve(it)
}

func (it *Item) namespaceRequired() error {
	return fmt.Errorf("Namespace is required for %s.%s: set namespace in the task, the manifest or the kubeconfig's context",
		it.Resource.APIVersion(), it.Resource.Kind)
}
