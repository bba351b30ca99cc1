package helm

import (
	"encoding/json"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/resource"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/parallel"
)

// twoWayPatch is a previewed write that sends only what differs between two revisions, and so undoes no manual edit.
type twoWayPatch struct {
	previous, desired Object
	// target makes dry runs, and holds the write's result.
	target *resource.Info
}

// patchesTwoWay reports whether an object's update is a twoWayPatch, as that of a custom resource is with client-side apply.
func (d *dryRun) patchesTwoWay(original, target *resource.Info) bool {
	client := d.session.kube
	if client.serverSide || client.replace || d.threeWay || client.patcherFor(original, target) != nil {
		return false
	}
	_, isCustom := kube.AsVersioned(target).(runtime.Unstructured)
	return isCustom
}

// RemainingDrift returns what Drift would find after the upgrade that the session has previewed.
func (s *Session) RemainingDrift() ([]Drift, error) {
	drifts := make([]Drift, len(s.twoWayPatches))
	failures := make([]error, len(s.twoWayPatches))
	parallel.Each(len(drifts), concurrency, func(i int) {
		patch := s.twoWayPatches[i]
		upgraded := objectOf(patch.target)
		restored, err := patch.withCorrection()
		if err != nil {
			failures[i] = fmt.Errorf("cannot check %s for drift: %w", apply.Title(upgraded), err)
		} else if !sameState(upgraded, restored) {
			drifts[i] = Drift{Live: upgraded, Restored: restored, target: patch.target}
		}
	})
	return slices.DeleteFunc(drifts, func(d Drift) bool { return d.Restored == nil }), joinErrors(failures)
}

// withCorrection dry-runs the upgrade's patch and that of Session.restore as one, and returns the result.
func (p twoWayPatch) withCorrection() (Object, error) {
	upgrade, err := mergePatchBetween(p.previous, p.desired)
	if err != nil {
		return nil, err
	}
	desired := p.desired.DeepCopy()
	dropFilledPlaceholders(desired, objectOf(p.target))
	fields := desired.Object
	delete(fields, "status")
	dropUnset(fields)
	correction, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	both, err := jsonpatch.MergeMergePatches(upgrade, correction)
	if err != nil {
		return nil, err
	}
	restored, err := helperFor(p.target).Patch(p.target.Namespace, p.target.Name, types.MergePatchType, both, nil)
	return as[Object](restored), err
}
