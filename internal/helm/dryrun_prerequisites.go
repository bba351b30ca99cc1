package helm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/resource"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
)

// installCRDs is the dry run of Session.installCRDs.
func (d *dryRun) installCRDs(ctx context.Context, chart *chartv2.Chart) error {
	for _, file := range chart.CRDObjects() {
		if _, err := d.createMissing(ctx, file.File.Data); err != nil {
			return fmt.Errorf("failed to install CRD %s: %w", file.Name, err)
		}
	}
	d.publishCRDs()
	return nil
}

// publishCRDs lets the chart's templates find the APIs of the new CRDs in .Capabilities.
func (d *dryRun) publishCRDs() {
	switch {
	case len(d.newCRDs) == 0:
	case d.overlay != nil:
		d.session.getter.mapper.Reset()
	default:
		for _, crd := range d.newCRDs {
			d.session.previewedAPIs = append(d.session.previewedAPIs, servedAPIs(crd)...)
		}
	}
}

// createNamespace is the dry run of Session.createNamespace.
func (d *dryRun) createNamespace(ctx context.Context) error {
	manifest, err := json.Marshal(d.session.newNamespace())
	if err != nil {
		return err
	}
	created, err := d.createMissing(ctx, manifest)
	if created && d.overlay != nil {
		d.session.kube.createdNamespace = d.session.namespace
	}
	return err
}

// createMissing is the dry run of Session.createMissing. It reports whether any object would be created.
func (d *dryRun) createMissing(ctx context.Context, manifest []byte) (created bool, err error) {
	resources, err := d.session.kube.Build(bytes.NewReader(manifest), false)
	if err != nil {
		return false, err
	}
	live := readLive(resources)
	for _, info := range resources {
		if live[info].object != nil {
			continue
		}
		err := errNoDryRun
		if enableDryRun(info) {
			err = create(info)
		}
		switch {
		case err == nil:
		case apierrors.IsAlreadyExists(err):
			continue
		case isObjectRejected(err) || ctx.Err() != nil:
			return false, err
		case live[info].err != nil:
			notice.Unknown(ctx, "%s would be created if it does not exist, which could not be read.", apply.Title(objectOf(info)))
			continue
		default:
			if err := d.checkFailedDryRun(ctx, info, err); err != nil {
				return false, err
			}
		}
		d.record(info, Change{After: objectOf(info)})
		created = true
	}
	return created, nil
}

// createUnserved records the creation of those objects of a revision that are not among the written ones, since their kind
// was not served. It dry-runs the ones whose CRD the overlay has got since.
func (d *dryRun) createUnserved(ctx context.Context, next *Release, written kube.ResourceList) error {
	s := d.session
	if d.overlay != nil && len(d.newCRDs) > 0 {
		s.getter.mapper.Reset()
		all, _, err := s.build(next)
		if err != nil {
			return err
		}
		served := all.Difference(written).Filter(func(info *resource.Info) bool {
			return d.newCRD(info.Mapping.GroupVersionKind.GroupKind()) != nil
		})
		live := readLive(served)
		if err := forEachByKind(served, func(info *resource.Info) error { return d.write(ctx, nil, info, live[info]) }); err != nil {
			return err
		}
	}
	objects, err := Objects(next.Manifest)
	for _, object := range objects {
		if !s.isUnmapped(object) {
			continue
		}
		setOwner(object, types.NamespacedName{Namespace: next.Namespace, Name: next.Name})
		object.SetNamespace(cmp.Or(object.GetNamespace(), next.Namespace))
		if crd := d.newCRD(object.GroupVersionKind().GroupKind()); crd != nil && nested.Text(crd.Object, "spec", "scope") == "Cluster" {
			object.SetNamespace("")
		}
		s.getter.journal.record(Change{After: object})
	}
	return err
}

// addCRD adds to newCRDs.
func (d *dryRun) addCRD(crd Object) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.newCRDs == nil {
		d.newCRDs = map[schema.GroupKind]Object{}
	}
	d.newCRDs[definedKind(crd)] = crd
}

// newCRD returns a kind's CRD if the operation has created or changed it so far, or else nil.
func (d *dryRun) newCRD(kind schema.GroupKind) Object {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.newCRDs[kind]
}

// definedKind returns the kind that a CRD defines.
func definedKind(crd Object) schema.GroupKind {
	return schema.GroupKind{Group: nested.Text(crd.Object, "spec", "group"), Kind: nested.Text(crd.Object, "spec", "names", "kind")}
}

// definedKinds returns the kinds of the CRDs in a manifest.
func definedKinds(manifest string) map[schema.GroupKind]bool {
	kinds := map[schema.GroupKind]bool{}
	objects, _ := Objects(manifest) // A real run reports a manifest that cannot be read.
	for _, object := range objects {
		if object.GetKind() == crdResource.Kind {
			kinds[definedKind(object)] = true
		}
	}
	return kinds
}

// servedAPIs returns what a CRD adds to .Capabilities.APIVersions: "group/version" and "group/version/Kind".
func servedAPIs(crd Object) (apis []string) {
	kind := definedKind(crd)
	for _, version := range servedVersions(crd) {
		groupVersion := kind.Group + "/" + version
		apis = append(apis, groupVersion, groupVersion+"/"+kind.Kind)
	}
	return apis
}
