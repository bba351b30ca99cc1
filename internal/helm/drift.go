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

// driftAttempts limits how often an object is compared again because someone wrote it during the comparison.
const driftAttempts = 5

// Drift is an object that differs from its release in a field that the chart sets.
type Drift struct {
	// Live is nil if the object is missing. Restored is the object as a correction leaves it.
	Live, Restored Object

	target *resource.Info
}

// Drift compares a revision's objects with the live ones, and changes nothing. Hooks and the crds directory are left out.
// With willCorrect, a kind that is not served is an error.
func (s *Session) Drift(ctx context.Context, r *Release, willCorrect bool) ([]Drift, error) {
	targets, unserved, err := s.build(r)
	if err != nil {
		return nil, err
	}
	for _, err := range unserved {
		if willCorrect {
			return nil, fmt.Errorf("the release's objects cannot be restored: %w. Install its CRD first", err)
		}
		notice.Warn(ctx, "Not checked for drift: %s", err)
	}
	s.kube.applyMethod = applyMethod{serverSide: isServerSide(r), forceConflicts: isServerSide(r)}
	drifts := make([]Drift, len(targets))
	failures := make([]error, len(targets))
	parallel.Each(len(targets), concurrency, func(i int) {
		if targets[i].Name != "" {
			drifts[i], failures[i] = s.driftOf(ctx, targets[i])
		}
	})
	return slices.DeleteFunc(drifts, func(d Drift) bool { return d.Restored == nil }), joinErrors(failures)
}

// driftOf compares one object with its live version, and returns the zero Drift if they agree.
// It dry-runs the correction, since only the server knows that 0.5 is 500m, or which fields it drops.
func (s *Session) driftOf(ctx context.Context, target *resource.Info) (Drift, error) {
	desired := objectOf(target)
	for range driftAttempts {
		found, err := helperFor(target).Get(target.Namespace, target.Name)
		if apierrors.IsNotFound(err) {
			return Drift{Restored: desired, target: target}, nil
		}
		if err != nil {
			return Drift{}, err
		}
		live := as[Object](found)
		if owner := ownerOf(live); owner != ownerOf(desired) && owner != (types.NamespacedName{}) {
			notice.Warn(ctx, "Not checked for drift: %s now belongs to the release %s.", apply.Title(live), owner)
			return Drift{}, nil
		}
		dryRun := *target
		dryRun.Object = desired.DeepCopy()
		if !enableDryRun(&dryRun) {
			notice.Warn(ctx, "Not checked for drift: the server has no dry run for %s.", apply.Title(live))
			return Drift{}, nil
		}
		if err := s.restore(&dryRun, live); err != nil {
			return Drift{}, err
		}
		restored := objectOf(&dryRun)
		if reflect.DeepEqual(apply.Content(live), apply.Content(restored)) {
			return Drift{}, nil
		}
		if restored.GetResourceVersion() == live.GetResourceVersion() {
			return Drift{Live: live, Restored: restored, target: target}, nil
		}
	}
	return Drift{}, fmt.Errorf("%s changed during each of %d comparisons; run the task again", apply.Title(desired), driftAttempts)
}

// Correct restores what Drift found, in the order of an install, and waits as the options say.
// It makes no revision and runs no hook.
func (s *Session) Correct(drifts []Drift, options Options) error {
	var restored kube.ResourceList
	var failures []error
	for _, drift := range drifts {
		restored.Append(drift.target)
		failures = append(failures, s.restore(drift.target, drift.Live))
	}
	if err := joinErrors(failures); err != nil {
		return err
	}
	waiter, err := s.kube.GetWaiter(options.waitStrategy())
	if err != nil {
		return err
	}
	if options.WaitForJobs {
		return waiter.WaitWithJobs(restored, options.Timeout)
	}
	return waiter.Wait(restored, options.Timeout)
}

// restore writes the target over the live object, or creates it if live is nil.
// It uses the release's own apply method, so that the next upgrade does not conflict with the correction.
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

// dropUnset removes the nulls and empty lists that a template leaves where it sets nothing.
// In a patch, they would clear the field.
func dropUnset(fields map[string]any) {
	for key, value := range fields {
		if items, isList := value.([]any); value == nil || isList && len(items) == 0 {
			delete(fields, key)
		}
		dropUnset(as[map[string]any](value))
	}
}
