package prune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
)

// The stages of a prune. An object is deleted before anything that its deletion depends on.
const (
	// A webhook whose server is gone would block the other deletes.
	stageWebhooks = iota
	// A custom object's finalizer needs its operator and its API service.
	stageCustom
	stageAPIServices
	stageRest
	stageSettings
	stageBindings
	stageRoles
	// Namespaces and CRDs, which take their contents with them.
	stageHolders
	// A ClusterRole may be what permits the deletion of a CRD or a Namespace.
	stageClusterRoles
	// The task's own permissions go last, and so does the parent's namespace, which takes the record with it.
	stageOwn
	stageCount
)

// versionAttempts is how many attempts of a delete have a resourceVersion precondition. Later ones name only the UID, since
// the delete of an object whose status changes constantly would never get through.
const versionAttempts = 5

// stageOf returns the stage in which a member is deleted.
func (r *run) stageOf(p *plan, member Member) int {
	if member == r.namespace() || p.ownAccess.Has(member) {
		return stageOwn
	}
	switch member.Kind {
	case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
		"ValidatingAdmissionPolicyBinding", "MutatingAdmissionPolicyBinding":
		return stageWebhooks
	case "APIService":
		return stageAPIServices
	case "SecurityContextConstraints":
		return stageSettings
	}
	if !cluster.IsBuiltIn(member.Group) {
		return stageCustom
	}
	switch member.Kind {
	case "ConfigMap", "Secret", "PriorityClass", "RuntimeClass", "StorageClass", "IngressClass",
		"LimitRange", "ResourceQuota", "NetworkPolicy":
		return stageSettings
	case "RoleBinding", "ClusterRoleBinding", "ServiceAccount":
		return stageBindings
	case "Role":
		return stageRoles
	case "Namespace", "CustomResourceDefinition":
		return stageHolders
	case "ClusterRole":
		return stageClusterRoles
	}
	return stageRest
}

// deletion is what a prune did.
type deletion struct {
	// pruned holds the objects that this run deleted.
	pruned []*unstructured.Unstructured
	// gone holds the members that the record can forget.
	gone []Member
	// failed holds the members whose delete failed. If its response was lost, it may still arrive.
	failed []Member
	// revokedAccess is set if the task may have deleted its own permissions.
	revokedAccess bool
}

// attempt is the outcome of one delete.
type attempt struct {
	object  *unstructured.Unstructured
	deleted bool
	// kept is set if the object changed after it was listed, and must now stay.
	kept bool
	err  error
}

// deleteInStages deletes the plan's objects, and stops after a stage in which something failed. If the task waits, each
// stage is gone before the next starts.
func (r *run) deleteInStages(ctx context.Context, p *plan) (done deletion, err error) {
	remaining := len(p.toDelete)
	for stage := range stageCount {
		batch := filter(p.toDelete, func(object *unstructured.Unstructured) bool { return r.stageOf(p, MemberOf(object)) == stage })
		if len(batch) == 0 {
			continue
		}
		remaining -= len(batch)
		attempts, lockErr := r.deleteStage(ctx, batch, stage)
		done.revokedAccess = stage == stageOwn
		done.add(ctx, attempts)
		err := cmp.Or(lockErr, firstFailure(attempts))
		// The later stages were planned on the assumption that this one goes.
		if err == nil && remaining > 0 && slices.ContainsFunc(attempts, func(a attempt) bool { return a.kept }) {
			err = errors.New("a member changed while it was being pruned, so the prune stopped: run the task again")
		}
		if err != nil && r.DryRun {
			return done, err
		}
		if err != nil {
			return done, fmt.Errorf("%w%s", err, formatMembers("Already pruned", membersOf(done.pruned)))
		}
	}
	return done, nil
}

// add records the outcomes of one stage, and warns of each object that was kept.
func (d *deletion) add(ctx context.Context, attempts []attempt) {
	for _, a := range attempts {
		if a.deleted {
			d.pruned = append(d.pruned, a.object)
		}
		switch member := MemberOf(a.object); {
		case a.kept:
			notice.Warn(ctx, "%s", notPruned(member, changedDuringRun))
		case a.err != nil:
			d.failed = append(d.failed, member)
		default:
			d.gone = append(d.gone, member)
		}
	}
	slices.SortFunc(d.pruned, compareObjects)
}

// firstFailure returns the first error, and names the other objects that failed.
func firstFailure(attempts []attempt) error {
	failed := filter(attempts, func(a attempt) bool { return a.err != nil })
	if len(failed) == 0 {
		return nil
	}
	var others []Member
	for _, a := range failed[1:] {
		others = append(others, MemberOf(a.object))
	}
	return fmt.Errorf("%w%s", failed[0].err, formatMembers("Also failed", others))
}

// deleteStage deletes the objects concurrently, and waits for them if none failed. The error is for a lock that was lost;
// each object's own error is in its attempt.
func (r *run) deleteStage(ctx context.Context, batch []*unstructured.Unstructured, stage int) (attempts []attempt, err error) {
	err = r.lock.whileHeld(ctx, func(ctx context.Context) {
		attempts = make([]attempt, len(batch))
		parallel.Each(len(batch), concurrency, func(i int) { attempts[i] = r.deleteOne(ctx, batch[i]) })
	})
	if attempts == nil || firstFailure(attempts) != nil {
		return attempts, err
	}
	var awaited []*attempt
	var objects []*unstructured.Unstructured
	for i := range attempts {
		if !attempts[i].kept {
			awaited = append(awaited, &attempts[i])
			objects = append(objects, attempts[i].object)
		}
	}
	for i, failure := range r.cluster.AwaitGone(ctx, objects) {
		// A task that has deleted its own permissions may no longer be allowed to watch.
		if stage != stageOwn || !isLockedOut(failure) {
			awaited[i].err = failure
		}
	}
	return attempts, nil
}

// isLockedOut reports whether the server has rejected the task's credentials or permissions.
func isLockedOut(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) }

// deleteOne deletes the very version of the object that the guards have checked. If the object has changed since, deleteOne
// reads it again, and keeps it if it was replaced, has left the set, or now has a keepReason.
func (r *run) deleteOne(ctx context.Context, object *unstructured.Unstructured) attempt {
	for count := 1; !isTerminating(object); count++ {
		preconditions := metav1.Preconditions{UID: new(object.GetUID())}
		if count <= versionAttempts {
			preconditions.ResourceVersion = new(object.GetResourceVersion())
		}
		deleted, err := r.cluster.Delete(ctx, object, preconditions)
		if !apierrors.IsConflict(err) || count > versionAttempts+1 {
			return attempt{object: object, deleted: deleted, err: err}
		}
		// The change may be the work of a run that has taken the lock over.
		if err := r.lock.Confirm(ctx); err != nil {
			return attempt{object: object, err: err}
		}
		query := r.queryFor(MemberOf(object))
		query.Name = object.GetName()
		now, err := r.cluster.List(ctx, query)
		switch {
		case err != nil:
			err = fmt.Errorf("%s changed after it was listed, and cannot be read again: %w", MemberOf(object), err)
			return attempt{object: object, err: err}
		case len(now) == 0 || now[0].GetUID() != object.GetUID() || r.keepReason(now[0]) != "":
			return attempt{object: object, kept: true}
		}
		object = now[0]
	}
	return attempt{object: object}
}
