package applyset

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/prune"
	"kubeplay/internal/prune/livecluster"
	"kubeplay/internal/rollback"
)

// errWriteFailed tells prune.Run to prune nothing. The causes are in the batch's changes.
var errWriteFailed = errors.New("a write or a wait failed")

// setApplier writes the members in one run of a set. It is the run's prune.Applier, and the apply.Hooks of its batch.
type setApplier struct {
	parent  prune.Parent
	applier *apply.Applier
	batch   *apply.Batch
	cluster *livecluster.Cluster
	// unserved holds the definitions whose kinds were not served before the first write.
	unserved []prune.Desired
	// lock is nil until Apply is called, and stays nil in a run that writes nothing.
	lock *prune.Lock
	// rollback is set once a failed atomic task has been rolled back.
	rollback *rollback.Outcome
}

// Preview reads each object, and finds out by a dry run whether it needs a write.
func (s *setApplier) Preview(ctx context.Context) ([]prune.Desired, error) {
	s.batch.Preview(ctx)
	desired := s.desired(func(it *apply.Item) (*unstructured.Unstructured, bool) {
		existsAlready := s.applier.State == apply.Created && it.Live != nil && it.Live.GetDeletionTimestamp() == nil
		return it.Live, !it.Unchanged && !existsAlready
	})
	s.unserved = slices.DeleteFunc(slices.Clone(desired), func(d prune.Desired) bool { return !d.Unresolved })
	return desired, ctx.Err()
}

// CreateNamespace creates the parent's Namespace ahead of its turn, since the lock and the record are stored in it.
func (s *setApplier) CreateNamespace(ctx context.Context) error {
	s.batch.CreateNamespace(ctx, s.parent.Namespace)
	return s.writeError(ctx)
}

// Apply writes the objects and waits for them.
func (s *setApplier) Apply(ctx context.Context, lock *prune.Lock) ([]prune.Desired, error) {
	s.lock = lock
	// A run without the lock must not write, so it has to keep to its preview.
	s.batch.TrustPreview = lock == nil
	s.batch.Run(ctx)
	s.cluster.ForgetKinds()
	desired := s.desired(func(it *apply.Item) (*unstructured.Unstructured, bool) { return it.Object, it.Changed })
	return desired, s.writeError(ctx)
}

// rollBack takes the task's writes back, and returns the objects that keep some of them.
func (s *setApplier) rollBack(ctx context.Context, lock *prune.Lock) (left []prune.Member) {
	s.rollback = rollback.Run(ctx, s.applier, s.batch, lock)
	return s.rollback.Left()
}

// writeError returns errWriteFailed if an object has failed or the task was cancelled.
func (s *setApplier) writeError(ctx context.Context) error {
	if len(s.batch.Changes().Failed()) > 0 || ctx.Err() != nil {
		return errWriteFailed
	}
	return nil
}

// desired describes the items that are members, or may become members once their kinds are served.
// The function state gives the Object and Changes of each.
func (s *setApplier) desired(state func(*apply.Item) (object *unstructured.Unstructured, changes bool)) []prune.Desired {
	var desired []prune.Desired
	for _, it := range s.batch.Items() {
		if it.Resolved && !isMember(it) {
			continue
		}
		d := prune.Desired{Member: prune.MemberOf(it.Definition), Definition: it.Definition, Unresolved: !it.Resolved}
		if d.Unresolved {
			// The item's Definition is modified when its kind is found, while concurrent writes read this copy.
			d.Definition = it.Definition.DeepCopy()
			d.Namespace = cmp.Or(d.Namespace, s.applier.Client.Namespace())
		}
		d.Object, d.Changes = state(it)
		desired = append(desired, d)
	}
	return desired
}

// BeforeApply makes sure that the record names an object before it is written.
// The lock has recorded most objects already. One whose kind is served only now is recorded with all others of that kind.
func (s *setApplier) BeforeApply(ctx context.Context, it *apply.Item) error {
	if s.applier.DryRun {
		return nil
	}
	if !isMember(it) && it.IsNamespace() && it.Live == nil && it.IsReadable() {
		notice.Warn(ctx, "%s is never pruned, since OpenShift lets nobody label it.", it.Title())
	}
	member := prune.MemberOf(it.Definition)
	if !isMember(it) || s.lock == nil || s.lock.HasMember(member) {
		return nil
	}
	additions := []prune.Desired{{Member: member, Definition: it.Definition}}
	for _, d := range s.unserved {
		if d.GroupKind != member.GroupKind {
			continue
		}
		d.Unresolved = false
		if !it.Resource.Namespaced {
			d.Namespace = ""
		}
		additions = append(additions, d)
	}
	return s.lock.AddMembers(ctx, additions)
}

// BeforeWrite fails if the set must not adopt the object as last read, or if the run has lost its lock.
func (s *setApplier) BeforeWrite(ctx context.Context, it *apply.Item) error {
	if getsSetLabel(it) && it.Live != nil {
		if err := s.parent.CheckAdoptable(it.Live, it.Definition); err != nil {
			return err
		}
	}
	return s.lock.Confirm(ctx)
}

// isMember reports whether the set records the item. Any other item is written and never pruned.
func isMember(it *apply.Item) bool {
	return it.Resolved && livecluster.IsPrunable(it.Resource) && !it.LacksNamespace()
}
