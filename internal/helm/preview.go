package helm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/rest"

	"kubeplay/internal/apply"
	"kubeplay/internal/apply/quirks"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/transport"
	"kubeplay/internal/helm/render"
)

// Preview returns the revision that Deploy would make, and an error if the server rejects a dry run of its objects.
// It changes nothing.
func (s *Session) Preview(ctx context.Context, plan Plan, desired Desired) (*Release, error) {
	next, err := s.nextRevision(ctx, plan, desired)
	if err != nil {
		return nil, err
	}
	var last *Release
	var originals kube.ResourceList
	if plan.Action == Upgrade {
		last = plan.Last
		current, err := s.upgradeBase(last)
		if err != nil {
			return nil, err
		}
		originals, _, err = s.build(current)
		if err != nil {
			return nil, err
		}
	}
	s.kube.applyMethod = desired.methodFor(ctx, last)
	if last != nil && !isServerSide(last) {
		// A move to server-side apply first migrates Helm's managed fields. A dry run does not store that step, and would
		// report false conflicts, so the preview uses client-side apply.
		s.kube.applyMethod = applyMethod{replace: desired.Force}
	}
	unserved, err := s.dryRun(ctx, originals, next, desired)
	for _, err := range unserved {
		notice.Warn(ctx, "Not tried on the server, which must serve it by the time of a real run: %s", err)
	}
	return next, err
}

// dryRun sends a revision's objects as dry runs, and fails for those that isObjectRejected covers.
// It skips the kinds that the chart defines, and returns an error in unserved for each other kind that is not served.
func (s *Session) dryRun(ctx context.Context, originals kube.ResourceList, next *Release, desired Desired) (unserved []error, err error) {
	targets, unknown, err := s.build(next)
	if err != nil {
		return nil, err
	}
	inManifest := definedKinds(next.Manifest)
	inCRDDirectory := definedKinds(render.Manifest(crdDocuments(next.Chart)...))
	for _, missing := range unknown {
		if !inManifest[missing.GroupKind] && !inCRDDirectory[missing.GroupKind] {
			unserved = append(unserved, missing)
		}
	}
	// Objects whose CRD is in the manifest are skipped, since the server would validate them against the old schema.
	targets = targets.Filter(func(info *resource.Info) bool { return !inManifest[info.Mapping.GroupVersionKind.GroupKind()] })
	return unserved, forEachByKind(targets, func(target *resource.Info) error {
		err := s.dryRunOne(originals.Get(target), target, desired)
		switch {
		case err == nil || isObjectRejected(err) || ctx.Err() != nil:
			return err
		case apierrors.IsNotFound(err), apierrors.IsAlreadyExists(err), transport.IsDenied(err):
			// The namespace may not exist yet, and a role that runs check mode need not have permission to write.
		default:
			notice.Warn(ctx, "A real run may fail, unless one of its earlier writes fixes this: %s", err)
		}
		return nil
	})
}

// dryRunOne dry-runs the create or update of one object. original is nil if the object is new to the release.
// As in Helm, a new object that already exists must belong to the release, unless TakeOwnership is set.
func (s *Session) dryRunOne(original, target *resource.Info, desired Desired) error {
	if !enableDryRun(target) {
		return nil
	}
	if original == nil && target.Name != "" {
		live, err := helperFor(target).Get(target.Namespace, target.Name)
		switch {
		case apierrors.IsNotFound(err): // It is created below.
		case err != nil:
			return err
		case !desired.TakeOwnership && ownerOf(as[Object](live)) != ownerOf(objectOf(target)):
			return fmt.Errorf("%s exists and cannot be imported into the current release without take_ownership",
				apply.Title(objectOf(target)))
		default:
			original = target
		}
	}
	if original == nil {
		return s.kube.createOne(target)
	}
	_, err := s.kube.Update(kube.ResourceList{original}, kube.ResourceList{target},
		kube.ClientUpdateOptionServerSideApply(s.kube.serverSide, s.kube.forceConflicts),
		kube.ClientUpdateOptionForceReplace(desired.Force))
	return err
}

// isObjectRejected reports whether the server rejected an object for its own content. Any other error may come from
// the state of the cluster, which an earlier write of a real run could change.
func isObjectRejected(err error) bool {
	message := err.Error()
	malformed := apierrors.IsBadRequest(err) && !strings.Contains(message, "does not support dry run")
	failsSchema := apierrors.IsInvalid(err) || strings.Contains(message, "failed to create typed patch object")
	conflicts := apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
	deniedByWebhook := strings.Contains(message, "denied the request")
	return malformed || failsSchema || conflicts || deniedByWebhook ||
		apierrors.IsRequestEntityTooLargeError(err) || errors.Is(err, quirks.ErrSubjectsIgnored)
}

// enableDryRun makes every later create, patch and replace of an object a dry run, and reports whether the server
// supports that for its kind. A delete would still be carried out, since its options are in its body.
func enableDryRun(info *resource.Info) bool {
	info.Client = resource.NewClientWithOptions(info.Client, func(request *rest.Request) { request.Param("dryRun", metav1.DryRunAll) })
	return cluster.SupportsDryRun(info.Mapping.GroupVersionKind.GroupKind())
}

// definedKinds returns the kinds of the CRDs in a manifest.
func definedKinds(manifest string) map[schema.GroupKind]bool {
	kinds := map[schema.GroupKind]bool{}
	objects, _ := Objects(manifest) // A real run reports a manifest that cannot be read.
	for _, object := range objects {
		if object.GetKind() == "CustomResourceDefinition" {
			group := nested.Text(object.Object, "spec", "group")
			kind := nested.Text(object.Object, "spec", "names", "kind")
			kinds[schema.GroupKind{Group: group, Kind: kind}] = true
		}
	}
	return kinds
}
