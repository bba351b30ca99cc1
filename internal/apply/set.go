package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/prune"
)

// SetOutcome is what RunSet did.
type SetOutcome struct {
	// Applied has a change for each object, or none if the task failed before any write.
	Applied, Pruned ChangeSet
	// ParentChanged is set if the parent was created or deleted.
	ParentChanged bool
	// ParentUID and Members are for the task's other loop items and hosts.
	ParentUID types.UID
	Members   []prune.Member
	// NotPruned ends the message of a failure in Applied.
	NotPruned string
}

// setRun is the prune.Applier of one run on a set. Its hooks, which the Applier calls, do nothing on a nil one.
type setRun struct {
	prune.Parent
	applier *Applier
	cluster *setCluster
	items   []*item
	changes ChangeSet
	// unserved holds the definitions whose kinds were not served before the first write.
	unserved []prune.Desired
	// lock is nil until Apply, and stays nil in a run that writes nothing.
	lock *prune.Lock
}

// errWriteFailed stands for the failures in a setRun's changes.
var errWriteFailed = errors.New("a write or a wait failed")

// RunSet is Run for the members of a set. It prunes only after every object has been written and awaited.
// With the state Absent and no objects it removes the set. The error leaves out those of Applied.
func (a *Applier) RunSet(ctx context.Context, set prune.Set, objects []*unstructured.Unstructured) (SetOutcome, error) {
	if err := checkDefinitions(set.Parent, objects); err != nil {
		return SetOutcome{}, err
	}
	policy := a.Delete.PropagationPolicy
	set.Remove = a.State == Absent
	set.DryRun = a.DryRun
	set.Waits = a.Waiter != nil
	set.Orphans = policy != nil && *policy == metav1.DeletePropagationOrphan
	s := &setRun{Parent: set.Parent, applier: a, cluster: &setCluster{applier: a}}
	a.set = s
	a.definitions = objects
	ran, err := prune.Run(ctx, set, parentStore{a, set.Parent}, s.cluster, s)

	outcome := SetOutcome{ParentChanged: ran.ParentChanged, ParentUID: ran.ParentUID, Members: ran.Applied}
	if err == nil || len(ran.Pruned) > 0 || slices.ContainsFunc(s.changes, func(c *Change) bool { return c.Action != NoAction }) {
		outcome.Applied = append(ChangeSet{}, s.changes...)
	}
	for _, object := range ran.Pruned {
		outcome.Pruned = append(outcome.Pruned, s.cluster.deletion(object))
	}
	if !errors.Is(err, errWriteFailed) {
		return outcome, err
	}
	outcome.NotPruned = "\nNothing was pruned."
	if failure, explains := errors.AsType[*prune.ApplyError](err); explains && len(s.changes.Failed()) > 0 {
		outcome.NotPruned += failure.Collisions(prune.MemberOf(s.changes.Failed()[0].Object))
	}
	return outcome, ctx.Err()
}

func checkDefinitions(parent prune.Parent, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		switch set := nested.Text(object.Object, "metadata", "labels", prune.PartOfLabel); {
		case object.GetName() == "":
			return fmt.Errorf("%s has no name, so each run would make a new one and prune the last: name it, or apply it in a task without prune", Title(object))
		case set != "" && set != parent.ID():
			return fmt.Errorf("the definition of %s says that it belongs to another set: remove its label %s", Title(object), prune.PartOfLabel)
		}
	}
	return nil
}

// Preview reads each object, and finds out by a dry run whether it needs a write.
func (s *setRun) Preview(ctx context.Context) ([]prune.Desired, error) {
	if s.changes == nil {
		s.items, s.changes = s.applier.prepare(ctx, s.applier.definitions)
	}
	for _, it := range s.items {
		it.read = false
		it.unchanged = false
	}
	s.applier.dryRunAll(ctx, s.items)
	desired := s.desired(func(it *item) (*unstructured.Unstructured, bool) {
		existsAlready := s.applier.State == Created && it.live != nil && it.live.GetDeletionTimestamp() == nil
		return it.live, !it.unchanged && !existsAlready
	})
	s.unserved = slices.DeleteFunc(slices.Clone(desired), func(d prune.Desired) bool { return !d.Unresolved })
	return desired, ctx.Err()
}

// CreateNamespace handles the parent's Namespace ahead of its turn, since the lock and the record live in it.
func (s *setRun) CreateNamespace(ctx context.Context) error {
	for _, it := range s.items {
		if it.isNamespace() && it.Wanted.GetName() == s.Namespace && it.live == nil {
			s.applier.handle(ctx, it)
			break
		}
	}
	return s.failure(ctx)
}

// Apply writes the objects and waits for them.
func (s *setRun) Apply(ctx context.Context, lock *prune.Lock) ([]prune.Desired, error) {
	s.lock = lock
	s.applier.run(ctx, s.items)
	s.cluster.forgetKinds()
	desired := s.desired(func(it *item) (*unstructured.Unstructured, bool) { return it.Object, it.Changed })
	return desired, s.failure(ctx)
}

func (s *setRun) failure(ctx context.Context) error {
	if len(s.changes.Failed()) > 0 || ctx.Err() != nil {
		return errWriteFailed
	}
	return nil
}

// desired describes the items that are members, or may become members once their kinds are served.
func (s *setRun) desired(state func(*item) (object *unstructured.Unstructured, changes bool)) (desired []prune.Desired) {
	for _, it := range s.items {
		if it.resolved && !it.isTracked() {
			continue
		}
		d := prune.Desired{Member: it.member(), Definition: it.Wanted, Unresolved: !it.resolved}
		if d.Unresolved {
			d.Definition = it.Wanted.DeepCopy() // Wanted is rewritten when its kind is found, while other writes read this.
			d.Namespace = cmp.Or(d.Namespace, s.applier.Client.Namespace())
		}
		d.Object, d.Changes = state(it)
		desired = append(desired, d)
	}
	return desired
}

// tracks is false for a kind that can't be pruned, such as a review. OpenShift rejects a new label on a Project.
func tracks(resource cluster.Resource) bool {
	return slices.Contains(resource.Verbs, "list") && slices.Contains(resource.Verbs, "delete") && resource.Group != projectGroup
}

func (it *item) isTracked() bool { return it.resolved && tracks(it.Resource) && !it.lacksNamespace() }

func (it *item) member() prune.Member { return prune.MemberOf(it.Wanted) }

// writesNothing is true of a run that took no lock. Its previews must stand, since it may not write.
func (s *setRun) writesNothing() bool { return s != nil && s.lock == nil }

// enlist makes sure that the record names an object before it is written.
// A kind that is served only now brings all its objects at once.
func (s *setRun) enlist(ctx context.Context, it *item) error {
	if s == nil || s.applier.DryRun {
		return nil
	}
	if !it.isTracked() && it.isNamespace() && it.live == nil && it.isReadable() {
		notice.Warn(ctx, "%s is never pruned, since OpenShift lets nobody label it.", it.Title())
	}
	if !it.isTracked() || s.lock == nil || s.lock.Claims(it.member()) {
		return nil
	}
	claims := []prune.Desired{{Member: it.member(), Definition: it.Wanted}}
	for _, d := range s.unserved {
		if d.GroupKind != it.member().GroupKind {
			continue
		}
		d.Unresolved = false
		if !it.Resource.Namespaced {
			d.Namespace = ""
		}
		claims = append(claims, d)
	}
	return s.lock.Claim(ctx, claims)
}

// beforeWrite fails if the run has lost its lock, or if the object as last read is not the set's to adopt.
func (s *setRun) beforeWrite(ctx context.Context, it *item) error {
	if s == nil {
		return nil
	}
	if it.isLabelled() && it.live != nil {
		if err := s.Admit(it.live, it.Wanted); err != nil {
			return err
		}
	}
	return s.lock.Confirm(ctx)
}
