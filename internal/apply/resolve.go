package apply

import (
	"context"
	"fmt"

	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
	"kubeplay/internal/ready"
)

// resolveAll looks each distinct kind up once. A kind that is not found is tried again when its turn comes.
func (a *Applier) resolveAll(ctx context.Context, items []*item) {
	type kind struct{ apiVersion, name string }
	var kinds []kind
	users := map[kind][]*item{}
	for _, it := range items {
		key := kind{it.Wanted.GetAPIVersion(), it.Wanted.GetKind()}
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

func (a *Applier) resolve(ctx context.Context, it *item) error {
	if it.resolved {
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
	resource, err := lookUp(ctx, it.Wanted.GetAPIVersion(), it.Wanted.GetKind())
	if err != nil && a.KindTimeout != nil && a.State != Absent && !a.DryRun {
		resource, err = ready.Kind(ctx, a.Client, it.Wanted.GetAPIVersion(), it.Wanted.GetKind(), a.kindDeadline())
	}
	if err == nil {
		a.place(it, resource)
	}
	return err
}

// place gives the object its kind's true name, and the namespace that it is meant for.
func (a *Applier) place(it *item, resource cluster.Resource) {
	it.Resource = resource
	it.resolved = true
	it.Wanted.SetAPIVersion(resource.APIVersion())
	it.Wanted.SetKind(resource.Kind)
	switch {
	case !resource.Namespaced:
		it.Wanted.SetNamespace("")
	case it.Wanted.GetNamespace() == "" && a.State != Absent:
		it.Wanted.SetNamespace(a.Client.Namespace())
	}
	a.set.label(it)
}

func (it *item) lacksNamespace() bool {
	return it.Resource.Namespaced && it.Wanted.GetNamespace() == ""
}

func (it *item) namespaceRequired() error {
	return fmt.Errorf("Namespace is required for %s.%s: set namespace in the task, the manifest or the kubeconfig's context",
		it.Resource.APIVersion(), it.Resource.Kind)
}
