package helm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/transport"
)

// This file decides what a preview makes of an object that the server has not accepted, for a cause outside the object.
// With an overlay, the preview knows what comes before it, and so whether a real run would fail. Without one, it only warns.

// checkUnserved returns an error if a real run would fail for kinds that the cluster does not serve, and otherwise notes them as
// unknown. Helm needs every kind before it runs a hook or creates a CRD from a template, so only an earlier task can help.
func (d *dryRun) checkUnserved(ctx context.Context, unserved []*meta.NoKindMatchError, manifest string) error {
	if d.overlay == nil || len(unserved) == 0 {
		return nil
	}
	templated := definedKinds(manifest)
	reported := map[string]bool{}
	var failures []error
	for _, missing := range unserved {
		if reported[missing.Error()] {
			continue
		}
		reported[missing.Error()] = true
		kind := missing.GroupKind
		remedy := "Check its apiVersion, or install its CRD first"
		switch {
		case d.newCRD(kind) != nil:
			remedy = "The CRD in the chart's crds directory does not serve that version"
		case !cluster.IsBuiltIn(kind.Group) && d.earlierMayAffect(crdResource.GroupResource(), ""):
			notice.Unknown(ctx, "The release needs the kind %s, which may only be installed by earlier changes.", kind)
			continue
		case templated[kind]:
			remedy = "Helm needs every kind before it creates a CRD from a template: " +
				"move the CRD to the crds directory, or install it first"
		}
		failures = append(failures, fmt.Errorf("unable to build kubernetes objects from release manifest: %w. %s", missing, remedy))
	}
	return joinErrors(failures)
}

// warnOfUnserved is checkUnserved for a preview without an overlay. installedFirst holds the CRDs of the crds directory.
func (d *dryRun) warnOfUnserved(ctx context.Context, unserved []*meta.NoKindMatchError, installedFirst map[schema.GroupKind]Object) {
	for _, missing := range unserved {
		switch {
		case d.overlay != nil || installedFirst[missing.GroupKind] != nil:
		case d.newCRD(missing.GroupKind) != nil:
			notice.Warn(ctx, "A real run fails unless the cluster serves the kind by then, since Helm needs every kind before it "+
				"creates a CRD from a template: %s", missing)
		default:
			notice.Warn(ctx, "Not tried on the server, which must serve it by the time of a real run: %s", missing)
		}
	}
}

// checkFailedDryRun returns the error of an object's dry run if a real run would meet it too. If it may not, that is noted as unknown.
// A role that runs check mode need not have permission to write, so that error is neither.
func (d *dryRun) checkFailedDryRun(ctx context.Context, info *resource.Info, err error) error {
	if errors.Is(err, errNoDryRun) || apierrors.IsAlreadyExists(err) || transport.IsDenied(err) {
		return nil
	}
	if d.overlay == nil {
		if !apierrors.IsNotFound(err) { // The namespace may not exist yet.
			notice.Warn(ctx, "A real run may fail, unless one of its earlier writes fixes this: %s", err)
		}
		return nil
	}
	title := apply.Title(objectOf(info))
	doubt := d.doubtAbout(info, err)
	if doubt == "" {
		return fmt.Errorf("%s: %w", title, err)
	}
	notice.Unknown(ctx, "The dry run of %s failed, but %s: %s", title, doubt, err)
	return nil
}

// doubtAbout says why a real run may get past the error of a dry run, or returns "" if it would not.
func (d *dryRun) doubtAbout(info *resource.Info, err error) string {
	groupResource := info.Mapping.Resource.GroupResource()
	needsWebhook := strings.Contains(err.Error(), "webhook")
	switch {
	case strings.Contains(err.Error(), "does not support dry run") || apierrors.IsConflict(err):
		return "a real write need not"
	case apierrors.IsNotFound(err): // Playbooks often create a namespace with a command, which check mode skips.
		return "a step that check mode cannot predict may create what it lacks"
	case d.earlierMayAffect(groupResource, info.Namespace), d.overlay.MayLift(err, groupResource, info.Namespace),
		needsWebhook && d.earlierMayAffect(schema.GroupResource{Resource: "endpoints"}, ""):
		return "earlier changes may let it pass"
	case d.runsHooksFirst:
		return "the release's hooks may let it pass"
	}
	return ""
}
