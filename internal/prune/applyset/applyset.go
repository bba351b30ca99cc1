// Package applyset applies the members of a prune set to a cluster, and prunes what the set has dropped.
package applyset

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/prune"
)

// Outcome is what Run did.
type Outcome = apply.SetOutcome

// Run applies the objects as the members of a set. It prunes only after every object has been written and awaited.
func Run(ctx context.Context, applier *apply.Applier, set prune.Set, objects []*unstructured.Unstructured) (Outcome, error) {
	return applier.RunSet(ctx, set, objects)
}
