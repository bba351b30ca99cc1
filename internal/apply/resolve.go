package apply

import (
	"context"
	"fmt"

	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
	"kubeplay/internal/ready"
)

// resolveAll looks up each distinct kind once, and stores the API resource or the discovery error in the items of that kind.
// A kind that is not served is left unresolved, and is looked up again when its item is handled.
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
				a.setResource(it, resource)
			} else if !cluster.IsUnknownKind(err) {
				it.discoveryErr = err
			}
		}
	})
}

// resolve looks up the kind of an item that resolveAll did not find. It waits for the kind if the task has just written its
// CRD, or if the task has a KindTimeout.
func (a *Applier) resolve(ctx context.Context, it *Item) error {
	if it.Resolved {
		return nil
	}
	// An earlier object may have fixed an error from discovery, by adding a webhook or an API server.
	// A server that did not respond at all is not asked again.
	if it.discoveryErr != nil && !isStatusError(it.discoveryErr) {
		return it.discoveryErr
	}
	lookup := a.Client.Resolve
	if it.needsChangedCRD() && !a.DryRun {
		lookup = a.Client.AwaitKind
	}
	resource, err := lookup(ctx, it.Definition.GetAPIVersion(), it.Definition.GetKind())
	if err != nil && a.KindTimeout != nil && a.State != Absent && !a.DryRun {
		resource, err = ready.Kind(ctx, a.Client, it.Definition.GetAPIVersion(), it.Definition.GetKind(), a.kindDeadline())
	}
	if err != nil {
		return err
	}
	if it.needsUpdatedCRD() && !a.DryRun {
		a.awaitEndpoint(ctx, resource)
	}
	a.setResource(it, resource)
	return nil
}

// setResource marks the item as resolved.
func (a *Applier) setResource(it *Item, resource cluster.Resource) {
	a.normalise(it, resource)
	it.Resolved = true
	a.hooks.AfterResolve(it)
}

// normalise gives the item its resource, and its definition the server's spelling of its kind, and its namespace. A delete never
// falls back on the context's namespace.
func (a *Applier) normalise(it *Item, resource cluster.Resource) {
	it.Resource = resource
	it.Definition.SetAPIVersion(resource.APIVersion())
	it.Definition.SetKind(resource.Kind)
	switch {
	case !resource.Namespaced:
		it.Definition.SetNamespace("")
	case it.Definition.GetNamespace() == "" && a.State != Absent:
		it.Definition.SetNamespace(a.Client.Namespace())
	}
}

// namespaceRequired returns the error for a namespaced object that has no namespace.
func namespaceRequired(resource cluster.Resource) error {
	return fmt.Errorf("Namespace is required for %s.%s: set namespace in the task, the manifest or the kubeconfig's context",
		resource.APIVersion(), resource.Kind)
}
