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

// Preview returns the revision that Deploy would make, or the server's refusal of its objects. It changes nothing.
func (s *Session) Preview(ctx context.Context, plan Plan, wanted Desired) (*Release, error) {
	next, err := s.nextRevision(ctx, plan, wanted)
	if err != nil {
		return nil, err
	}
	var last *Release
	var originals kube.ResourceList
	if plan.Action == Upgrade {
		last = plan.Last
		current, err := s.current(last)
		if err != nil {
			return nil, err
		}
		originals, _, err = s.build(current)
		if err != nil {
			return nil, err
		}
	}
	s.kube.method = wanted.methodFor(ctx, last)
	if last != nil && !isServerSide(last) {
		// A move to server-side apply first hands Helm's own fields over, and a dry run of that leaves them in conflict.
		s.kube.method = method{replace: wanted.Force}
	}
	unserved, err := s.dryRun(ctx, originals, next, wanted)
	for _, err := range unserved {
		notice.Warn(ctx, "Not tried on the server, which must serve it by the time of a real run: %s", err)
	}
	return next, err
}

// dryRun sends a revision's objects as dry runs, and fails for those that are wrong in themselves.
// It passes over the kinds that the chart defines, and returns an error for each other kind that is not served.
func (s *Session) dryRun(ctx context.Context, originals kube.ResourceList, next *Release, wanted Desired) (unserved []error, err error) {
	targets, unknown, err := s.build(next)
	if err != nil {
		return nil, err
	}
	inManifest := definedKinds(next.Manifest)
	inFolder := definedKinds(render.Manifest(crdDocuments(next.Chart)...))
	for _, missing := range unknown {
		if !inManifest[missing.GroupKind] && !inFolder[missing.GroupKind] {
			unserved = append(unserved, missing)
		}
	}
	// The server would judge those of the manifest's own kinds by the schema that the revision replaces.
	targets = targets.Filter(func(info *resource.Info) bool { return !inManifest[info.Mapping.GroupVersionKind.GroupKind()] })
	return unserved, each(targets, func(target *resource.Info) error {
		err := s.dryRunOne(originals.Get(target), target, wanted)
		switch {
		case err == nil || isRefusal(err) || ctx.Err() != nil:
			return err
		case apierrors.IsNotFound(err), apierrors.IsAlreadyExists(err), transport.IsDenied(err):
		default:
			notice.Warn(ctx, "A real run may fail, unless what it writes first mends this: %s", err)
		}
		return nil
	})
}

func (s *Session) dryRunOne(original, target *resource.Info, wanted Desired) error {
	if !asDryRun(target) {
		return nil
	}
	if original == nil && target.Name != "" {
		live, err := helperFor(target).Get(target.Namespace, target.Name)
		switch {
		case apierrors.IsNotFound(err):
		case err != nil:
			return err
		case !wanted.TakeOwnership && ownerOf(as[Object](live)) != ownerOf(objectOf(target)):
			return fmt.Errorf("%s exists and cannot be imported into the current release without take_ownership", apply.Title(objectOf(target)))
		default:
			original = target
		}
	}
	if original == nil {
		return s.kube.createOne(target)
	}
	_, err := s.kube.Update(kube.ResourceList{original}, kube.ResourceList{target},
		kube.ClientUpdateOptionServerSideApply(s.kube.serverSide, s.kube.forceConflicts), kube.ClientUpdateOptionForceReplace(wanted.Force))
	return err
}

// isRefusal reports whether the server found fault with an object itself, and not with what is around it.
func isRefusal(err error) bool {
	said := err.Error()
	return apierrors.IsInvalid(err) || apierrors.IsRequestEntityTooLargeError(err) || errors.Is(err, quirks.ErrSubjectsIgnored) ||
		apierrors.IsBadRequest(err) && !strings.Contains(said, "does not support dry run") ||
		apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) ||
		strings.Contains(said, "denied the request") || strings.Contains(said, "failed to create typed patch object")
}

// asDryRun makes every later create, patch and replace of an object a dry run, and reports whether the server heeds that.
// A delete would still be carried out, since its options are in its body.
func asDryRun(info *resource.Info) bool {
	info.Client = resource.NewClientWithOptions(info.Client, func(request *rest.Request) { request.Param("dryRun", metav1.DryRunAll) })
	return cluster.SupportsDryRun(info.Mapping.GroupVersionKind.GroupKind())
}

// definedKinds returns the kinds of the CRDs in a manifest.
func definedKinds(manifest string) map[schema.GroupKind]bool {
	kinds := map[schema.GroupKind]bool{}
	objects, _ := Objects(manifest) // A real run reports a manifest that cannot be read.
	for _, object := range objects {
		if object.GetKind() == "CustomResourceDefinition" {
			kinds[schema.GroupKind{Group: nested.Text(object.Object, "spec", "group"), Kind: nested.Text(object.Object, "spec", "names", "kind")}] = true
		}
	}
	return kinds
}
