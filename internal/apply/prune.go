package apply

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply/applyset"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
)

// prune deletes the members that the items lack. It returns the deletions that it made, the members that the parent can
// forget, and whether those are all the stale ones.
func (s *setRun) prune(ctx context.Context, items []*item) (pruned ChangeSet, gone []applyset.Member, emptied bool, err error) {
	wanted, uids := s.wanted(items)
	stale, err := s.Stale(ctx, wanted)
	if err == nil && !s.applier.DryRun {
		err = s.Evict(ctx)
	}
	if err != nil || len(stale) == 0 {
		return nil, nil, err == nil, err
	}
	found, err := s.find(ctx, stale)
	var contested map[applyset.Member]bool
	if err == nil {
		contested, err = s.Contested(ctx)
	}
	if err != nil {
		return nil, nil, false, fmt.Errorf("Nothing was pruned: %w", err)
	}
	// Two API groups may serve one object.
	found = found.Where(func(c *Change) bool { return !uids[c.Object.GetUID()] })
	doomed := s.spare(ctx, found, wanted, contested)
	deleted, err := s.delete(ctx, doomed)

	left := map[applyset.Member]bool{}
	for _, c := range found {
		left[memberOf(c.Object)] = true
	}
	for _, c := range deleted {
		delete(left, memberOf(c.Object))
	}
	gone = slices.DeleteFunc(stale, func(member applyset.Member) bool { return left[member] })
	return doomed.Changed(), gone, len(left) == 0, err
}

// wanted names an object of a kind that a dry run could not resolve in both ways that it may be stored.
func (s *setRun) wanted(items []*item) (members map[applyset.Member]bool, uids map[types.UID]bool) {
	members, uids = map[applyset.Member]bool{}, map[types.UID]bool{}
	for _, it := range items {
		member := it.member()
		if members[member] = true; !it.resolved {
			for _, namespace := range []string{"", cmp.Or(member.Namespace, s.applier.Client.Namespace())} {
				member.Namespace = namespace
				members[member] = true
			}
		}
		// A Service that gains a selector takes over the Endpoints that were written for it.
		if member.GroupKind == (schema.GroupKind{Kind: "Service"}) && len(nested.Map(it.Wanted.Object, "spec", "selector")) > 0 {
			member.Kind = "Endpoints"
			members[member] = true
		}
		if uid := it.Object.GetUID(); uid != "" {
			uids[uid] = true
		}
	}
	return members, uids
}

// find plans the deletion of those stale members that exist and still have the set's label, sorted by kind and name.
func (s *setRun) find(ctx context.Context, stale []applyset.Member) (ChangeSet, error) {
	type scope struct {
		schema.GroupKind
		namespace string
	}
	names := map[scope]map[string]bool{}
	for _, member := range stale {
		key := scope{member.GroupKind, member.Namespace}
		if names[key] == nil {
			names[key] = map[string]bool{}
		}
		names[key][member.Name] = true
	}
	scopes := slices.SortedFunc(maps.Keys(names), func(a, b scope) int {
		return cmp.Or(strings.Compare(a.String(), b.String()), strings.Compare(a.namespace, b.namespace))
	})
	found, failures := make([]ChangeSet, len(scopes)), make([]error, len(scopes))
	parallel.Each(len(scopes), concurrency, func(i int) {
		resource, err := s.applier.Client.ResolveGroupKind(ctx, scopes[i].GroupKind)
		var objects []*unstructured.Unstructured
		if err == nil {
			objects, err = query.List(ctx, s.applier.Client, query.Selection{
				Resource: resource, Namespace: scopes[i].namespace, Labels: applyset.PartOfLabel + "=" + s.ID(),
				MetadataOnly: !isCRDs(resource), // Only its spec says which kind a CRD would take with it.
			})
		}
		// A kind that is gone has taken its objects with it.
		if err != nil && !cluster.IsUnknownKind(err) && !apierrors.IsNotFound(err) {
			failures[i] = fmt.Errorf("the set's %s objects cannot be listed: %w", scopes[i].Kind, err)
		}
		for _, object := range objects {
			if names[scopes[i]][object.GetName()] && object.GetNamespace() == scopes[i].namespace {
				object.SetGroupVersionKind(resource.GroupVersion().WithKind(resource.Kind))
				found[i] = append(found[i], &Change{Resource: resource, Object: object, Action: DeleteAction, Before: reference(resource, object).Object})
			}
		}
	})
	return slices.Concat(found...), cmp.Or(failures...)
}

// pruneStage reverses the stages of a write. A custom object goes while its operator and API service still work, and the
// parent's namespace goes last, since the record goes with it.
func (s *setRun) pruneStage(c *Change) int {
	switch stage := stageOf(c.Resource.Kind); {
	case isNamespaces(c.Resource) && c.Object.GetName() == s.Namespace:
		return 2 * stageCount
	case c.Resource.Kind == "APIService":
		return 2 * (stageInterceptors - stageRest)
	case stage == stageRest && !cluster.IsBuiltIn(c.Resource.Group):
		return 2*(stageInterceptors-stage) - 1
	default:
		return 2 * (stageInterceptors - stage)
	}
}

// delete stops after a stage that failed. If the task waits, each stage is gone before the next starts, under one
// deadline. It returns the objects that need no further care.
func (s *setRun) delete(ctx context.Context, doomed ChangeSet) (done ChangeSet, err error) {
	a, started := s.applier, time.Now()
	options := a.deleteOptions()
	options.PropagationPolicy = cmp.Or(options.PropagationPolicy, new(metav1.DeletePropagationBackground))
	for stage := range 2*stageCount + 1 {
		batch := doomed.Where(func(c *Change) bool { return s.pruneStage(c) == stage })
		parallel.Each(len(batch), concurrency, func(i int) {
			if c := batch[i]; c.Object.GetDeletionTimestamp() == nil {
				if _, c.Changed, c.Err = deleteByUID(ctx, a.Client, c.Resource, c.Object, options); c.Err != nil {
					c.Err = Failure("prune", c.Title(), c.Err, "")
				}
			}
		})
		if a.Waiter != nil && !a.DryRun && len(batch) > 0 && len(batch.Failed()) == 0 {
			waiter := *a.Waiter
			waiter.Goal, waiter.Timeout = ready.Goal{Absent: true}, waiter.Timeout-time.Since(started)
			batch.Await(ctx, waiter.All)
		}
		done = append(done, batch.Where(func(c *Change) bool { return c.Err == nil })...)
		if failed := batch.Failed(); len(failed) > 0 {
			already := doomed.Where(func(c *Change) bool { return c.Changed && !a.DryRun })
			return done, fmt.Errorf("%w%s%s", failed[0].Err, failed[1:].Listed("Also failed"), already.Listed("Already pruned"))
		}
	}
	return done, nil
}
