package helm

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/resource"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/parallel"
)

// driftAttempts limits how often an object is compared again because someone wrote it during the comparison.
const driftAttempts = 5

// Drift is an object that differs from its release in a field that the chart sets.
type Drift struct {
	// Live is nil if the object is missing. Restored is the object as a correction leaves it.
	Live, Restored Object

	// target is nil if the object's kind is gone.
	target *resource.Info
	// unchecked says why the object could not be compared. Such a Drift has no other field, and does not leave the package.
	unchecked string
}

// Drift compares a revision's objects with the live ones, and changes nothing. Hooks and the crds directory are left out.
// unchecked says of each object that could not be compared why that is. With toCorrect, a kind that is not served is an error.
func (s *Session) Drift(ctx context.Context, r *Release, toCorrect bool) (drifts []Drift, unchecked []string, err error) {
	targets, unserved, err := s.build(r)
	if err != nil {
		return nil, nil, err
	}
	if toCorrect && len(unserved) > 0 {
		return nil, nil, fmt.Errorf("the release's objects cannot be restored: %w. Install its CRD first", unserved[0])
	}
	s.kube.applyMethod = applyMethod{serverSide: isServerSide(r), forceConflicts: isServerSide(r)}
	drifts = make([]Drift, len(targets))
	failures := make([]error, len(targets))
	parallel.Each(len(targets), concurrency, func(i int) {
		if targets[i].Name != "" {
			drifts[i], failures[i] = s.driftOf(targets[i])
		}
	})
	if len(unserved) > 0 {
		more, err := s.driftOfUnserved(ctx, r)
		drifts = append(drifts, more...)
		failures = append(failures, err)
	}
	for _, drift := range drifts {
		if drift.unchecked != "" {
			unchecked = append(unchecked, drift.unchecked)
		}
	}
	return slices.DeleteFunc(drifts, func(d Drift) bool { return d.Restored == nil }), unchecked, joinErrors(failures)
}

// driftOfUnserved looks at the objects whose API version the cluster does not serve. One whose kind is gone is missing.
func (s *Session) driftOfUnserved(ctx context.Context, r *Release) ([]Drift, error) {
	objects, err := Objects(r.Manifest)
	if err != nil {
		return nil, err
	}
	var drifts []Drift
	for _, object := range objects {
		if !s.isUnmapped(object) {
			continue
		}
		versions, err := s.kube.cluster.ServedAs(ctx, object.GetAPIVersion(), object.GetKind())
		if err == nil && len(versions) == 0 && confirmKindGone(ctx, s.kube.cluster, object.GroupVersionKind().GroupKind()) == nil {
			// Without the kind, nothing tells its scope. Most kinds are namespaced.
			object.SetNamespace(cmp.Or(object.GetNamespace(), r.Namespace))
			drifts = append(drifts, Drift{Restored: object})
			continue
		}
		reason := fmt.Sprintf("the cluster does not serve %s as %s", apply.Title(object), object.GetAPIVersion())
		drifts = append(drifts, Drift{unchecked: reason})
	}
	return drifts, nil
}

// driftOf compares one object with its live version, and returns the zero Drift if they agree.
// It dry-runs the correction, since only the server knows that 0.5 is 500m, or which fields it drops.
func (s *Session) driftOf(target *resource.Info) (Drift, error) {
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
			return Drift{unchecked: fmt.Sprintf("%s now belongs to the release %s", apply.Title(live), owner)}, nil
		}
		dryRun := *target
		dryRun.Object = desired.DeepCopy()
		if !enableDryRun(&dryRun) {
			return Drift{unchecked: "the server has no dry run for " + apply.Title(live)}, nil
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
	dropFilledPlaceholders(object, live)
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
