package apply

import (
	"context"
	"slices"
	"sync/atomic"

	"kubeplay/internal/base/parallel"
)

// The stages of a parallel task. What admits, authorises or configures an object is written before it,
// and what intercepts requests comes last, when its own server can exist.
const (
	stageFoundations = iota
	stageSettings
	stageGrants
	stageRest
	stageInterceptors
	stageCount
)

// stageOf returns the stage in which a parallel task writes objects of a kind.
func stageOf(kind string) int {
	switch kind {
	case "Namespace", "Project", "ProjectRequest", "CustomResourceDefinition":
		return stageFoundations
	case "ServiceAccount", "Role", "ClusterRole", "ConfigMap", "PriorityClass", "RuntimeClass", "StorageClass",
		"IngressClass", "LimitRange", "ResourceQuota", "NetworkPolicy", "SecurityContextConstraints":
		return stageSettings
	case "RoleBinding", "ClusterRoleBinding", "Secret": // A token's Secret is deleted if its account is not there.
		return stageGrants
	case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "APIService":
		return stageInterceptors
	}
	return stageRest
}

// runInStages writes the objects of each stage concurrently, and then waits for all of them under one deadline. Deletes go
// through the stages in reverse.
func (a *Applier) runInStages(ctx context.Context, items []*Item) {
	stages := make([][]*Item, stageCount)
	for _, it := range items {
		stage := stageOf(it.Definition.GetKind())
		stages[stage] = append(stages[stage], it)
	}
	if a.State == Absent {
		slices.Reverse(stages)
	}
	var stopped atomic.Bool
	for _, remaining := range stages {
		for len(remaining) > 0 {
			var batch []*Item
			batch, remaining = splitRepeats(remaining)
			parallel.Each(len(batch), concurrency, func(i int) {
				if stopped.Load() || ctx.Err() != nil {
					return
				}
				a.handle(ctx, batch[i])
				if a.stopsAt(batch[i]) {
					stopped.Store(true)
				}
			})
		}
	}
	if !stopped.Load() {
		a.awaitAll(ctx, items)
	}
}
