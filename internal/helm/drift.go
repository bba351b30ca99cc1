package helm

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/resource"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
)

// driftAttempts bounds the comparisons of an object that others write meanwhile.
const driftAttempts = 5

// Drift is an object that differs from its release in a field that the chart sets.
type Drift struct {
	// Live is nil if the object is missing. Restored is the object as a correction leaves it.
	Live, Restored Object

	target *resource.Info
}

// Drift compares a revision's objects with the live ones, and changes nothing. Hooks and the crds folder are left out.
// With toCorrect, a kind that is not served is an error.
func (s *Session) Drift(ctx context.Context, r *Release, toCorrect bool) ([]Drift, error) {
	targets, unserved, err := s.build(r)
	if err != nil {
		return nil, err
	}
	for _, err := range unserved {
		if toCorrect {
			return nil, fmt.Errorf("the release's objects cannot be restored: %w. Install its CRD first", err)
		}
		notice.Warn(ctx, "Not checked for drift: %s", err)
	}
	s.kube.method = method{serverSide: isServerSide(r), forceConflicts: isServerSide(r)}
	drifts := make([]Drift, len(targets))
	failures := make([]error, len(targets))
	parallel.Each(len(targets), concurrency, func(i int) {
		if targets[i].Name != "" {
			drifts[i], failures[i] = s.driftOf(ctx, targets[i])
		}
	})
	return slices.DeleteFunc(drifts, func(d Drift) bool { return d.Restored == nil }), joined(failures)
}

// driftOf returns the zero Drift for an object that has none. The server's dry run tells, since only the server knows
// that 0.5 is 500m, or which fields it drops.
func (s *Session) driftOf(ctx context.Context, target *resource.Info) (Drift, error) {
	wanted := objectOf(target)
	for range driftAttempts {
		found, err := helperFor(target).Get(target.Namespace, target.Name)
		if apierrors.IsNotFound(err) {
			return Drift{Restored: wanted, target: target}, nil
		} else if err != nil {
			return Drift{}, err
		}
		live := as[Object](found)
		if owner := ownerOf(live); owner != ownerOf(wanted) && owner != (types.NamespacedName{}) {
			notice.Warn(ctx, "Not checked for drift: %s now belongs to the release %s.", apply.Title(live), owner)
			return Drift{}, nil
		}
		trial := *target
		trial.Object = wanted.DeepCopy()
		if !asDryRun(&trial) {
			notice.Warn(ctx, "Not checked for drift: the server has no dry run for %s.", apply.Title(live))
			return Drift{}, nil
		}
		if err := s.restore(&trial, live); err != nil {
			return Drift{}, err
		}
		restored := objectOf(&trial)
		if reflect.DeepEqual(apply.Content(live), apply.Content(restored)) {
			return Drift{}, nil
		} else if restored.GetResourceVersion() == live.GetResourceVersion() {
			return Drift{Live: live, Restored: restored, target: target}, nil
		}
	}
	return Drift{}, fmt.Errorf("%s changed during each of %d comparisons; run the task again", apply.Title(wanted), driftAttempts)
}

// Correct restores what Drift found, in the order of an install. It makes no revision and runs no hook.
func (s *Session) Correct(drifts []Drift, how Options) error {
	var restored kube.ResourceList
	var failures []error
	for _, drift := range drifts {
		restored.Append(drift.target)
		failures = append(failures, s.restore(drift.target, drift.Live))
	}
	if err := joined(failures); err != nil {
		return err
	}
	waiter, err := s.kube.GetWaiter(how.waitStrategy())
	if err != nil {
		return err
	} else if how.WaitForJobs {
		return waiter.WaitWithJobs(restored, how.Timeout)
	}
	return waiter.Wait(restored, how.Timeout)
}

// restore writes by the release's own method, so that its next upgrade meets no conflict with the correction.
func (s *Session) restore(target *resource.Info, live Object) error {
	if live == nil {
		return s.kube.createOne(target)
	}
	object := objectOf(target)
	delete(object.Object, "status")
	if !s.kube.serverSide {
		dropUnset(object.Object)
	}
	one := kube.ResourceList{target}
	_, err := s.kube.Update(one, one, kube.ClientUpdateOptionServerSideApply(s.kube.serverSide, s.kube.forceConflicts))
	return err
}

// dropUnset removes the nulls and empty lists that a template leaves where it sets nothing. A patch would take them
// as an order to clear the field.
func dropUnset(fields map[string]any) {
	for key, value := range fields {
		if items, isList := value.([]any); value == nil || isList && len(items) == 0 {
			delete(fields, key)
		}
		dropUnset(as[map[string]any](value))
	}
}
