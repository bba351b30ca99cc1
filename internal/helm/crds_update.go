package helm

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster/transport"
)

// crdUpdate brings the cluster's CRDs to those of a chart, for UpdateCRDs.
type crdUpdate struct {
	session       *Session
	source        crdSource
	takeOwnership bool
	// deployed is the revision from which Helm would upgrade. It is nil for an install.
	deployed *Release
	// deployedObjects and next parse that revision and render the next one, if a check needs them.
	deployedObjects func() ([]Object, error)
	next            func() (*Release, error)

	// writes are those that have passed every check, and others the objects in the crds directories that are not CRDs.
	writes []crdWrite
	others []crdFileObject
}

// crdWrite is the create or update of one CRD.
type crdWrite struct {
	// Change holds the live CRD and what is sent. It is empty if the CRD needs no write.
	Change

	definition Object
	// tried is the response to the dry run.
	tried Object
}

// planCRDUpdate compares and checks every CRD of the chart, also by a dry run. It changes nothing.
func (s *Session) planCRDUpdate(ctx context.Context, plan Plan, desired Desired) (*crdUpdate, error) {
	u := &crdUpdate{session: s, source: s.crdSourceOf(plan, desired), takeOwnership: desired.TakeOwnership}
	crds, others, err := readCRDDirectories(plan.chart)
	if err != nil {
		return nil, err
	}
	for _, other := range others {
		if other.object.GetKind() == "" || other.object.GetName() == "" {
			return nil, fmt.Errorf("%s has a document without a kind or a name. Remove the file, or list it in .helmignore", other.file)
		}
	}
	u.others = others
	if len(crds) == 0 {
		return u, nil
	}
	if plan.Action != Install {
		u.deployed, err = s.upgradeBase(plan.Last)
		if err != nil {
			return nil, err
		}
	}
	u.deployedObjects = sync.OnceValues(func() ([]Object, error) {
		if u.deployed == nil {
			return nil, nil
		}
		return Objects(u.deployed.Manifest)
	})
	u.next = sync.OnceValues(func() (*Release, error) {
		if plan.Action == Keep {
			return plan.Last, nil
		}
		return s.nextRevision(ctx, plan, desired)
	})
	writes := make([]crdWrite, len(crds))
	failures := make([]error, len(crds))
	parallel.Each(len(crds), concurrency, func(i int) {
		failures[i] = crds[i].checkDefinitions()
		if failures[i] == nil {
			failures[i] = retryOnRace(func() (err error) {
				writes[i], err = u.check(ctx, crds[i][0].object)
				return err
			})
		}
	})
	if err := joinErrors(failures); err != nil {
		return nil, fmt.Errorf("crds: update changed nothing, because %w", err)
	}
	u.writes = slices.DeleteFunc(writes, func(write crdWrite) bool { return write.After == nil })
	return u, nil
}

// retryOnRace repeats a read and its write while someone else writes between them, as the server does for a CRD's status.
func retryOnRace(attempt func() error) error {
	isRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultRetry, isRace, attempt)
}

// check reads one CRD, and returns the write that it needs once the guards and a dry run have accepted that.
func (u *crdUpdate) check(ctx context.Context, definition Object) (crdWrite, error) {
	live := u.session.readCRD(ctx, definition.GetName())
	if live.err != nil {
		return crdWrite{}, fmt.Errorf("the CRD %s could not be read: %w", definition.GetName(), live.err)
	}
	write := crdWrite{Change: Change{Before: live.object}, definition: definition}
	if live.object == nil {
		write.After = definition.DeepCopy()
		write.After.SetResourceVersion("") // A file that was exported from a cluster has one, which a create must not.
	} else {
		write.After = updatedCRD(live.object, definition)
		if needed, err := u.needsUpdate(write); err != nil || !needed {
			return crdWrite{}, err
		}
	}
	unstamped := write.After.DeepCopy()
	u.source.stamp(write.After)
	var err error
	write.tried, err = u.session.sendCRD(ctx, write.Change, metav1.DryRunAll)
	switch {
	case transport.IsDenied(err) && u.session.getter.previewing.Load():
		notice.Unknown(ctx, "The role may not write %s, so the server has not checked it.", apply.Title(definition))
		write.tried = write.After
	case err != nil:
		return crdWrite{}, fmt.Errorf("the server rejects the CRD %s: %w", definition.GetName(), err)
	case live.object != nil:
		// An older server drops the fields that it does not know, which may be the only difference.
		if sameCRD(live.object, withSpec(unstamped, write.tried.Object["spec"])) {
			return crdWrite{}, nil
		}
	}
	return write, nil
}

// needsUpdate reports whether an existing CRD must be written, and returns an error if that is not safe.
func (u *crdUpdate) needsUpdate(write crdWrite) (bool, error) {
	live := write.Before
	if templated, err := u.isTemplated(live); err != nil || templated {
		return false, err
	}
	unchanged := sameCRD(live, write.After)
	if unchanged || live.GetDeletionTimestamp() != nil {
		return false, checkUsable(live)
	}
	if err := checkStoredVersions(live, write.definition); err != nil {
		return false, err
	}
	if objection := u.source.objection(live, write.definition); objection != "" && !u.takeOwnership {
		if sameSpec(live, write.After) {
			return false, nil
		}
		return false, fmt.Errorf("the CRD %s %s. Set crds: install to leave it as it is, or take_ownership: true to overwrite it",
			live.GetName(), objection)
	}
	deployed, err := u.deployedObjects()
	if err != nil {
		return false, err
	}
	return true, checkVersionsInUse(live, write.definition, deployed)
}

// isTemplated reports whether a CRD is one of the release's own objects too, and so is left to its template.
// It returns an error if the chart has moved the CRD out of its templates, for which the upgrade would delete it.
func (u *crdUpdate) isTemplated(live Object) (bool, error) {
	if ownerOf(live) != u.source.release || !hasCRD(u.deployed, live.GetName()) {
		return false, nil
	}
	next, err := u.next()
	if err != nil || hasCRD(next, live.GetName()) {
		return true, err
	}
	return false, checkKeptAfterMove(live)
}

// updateCRDs checks and then writes the chart's CRDs, waits until they are served, and creates the directories' other objects.
func (s *Session) updateCRDs(ctx context.Context, plan Plan, desired Desired) error {
	u, err := s.planCRDUpdate(ctx, plan, desired)
	if err != nil {
		return err
	}
	var written []Object
	for _, write := range u.writes {
		crd, err := u.write(ctx, write)
		if err != nil {
			return fmt.Errorf("failed to write the CRD %s: %w", write.definition.GetName(), err)
		}
		s.writtenCRDs = append(s.writtenCRDs, crd.GetName())
		written = append(written, crd)
	}
	if err := s.awaitServed(ctx, written); err != nil {
		return err
	}
	return u.createOthers(ctx, func(manifest []byte) error {
		_, err := s.createMissing(manifest)
		return err
	})
}

// write sends one CRD, and returns it. If the CRD has changed since it was checked, it is checked again.
func (u *crdUpdate) write(ctx context.Context, write crdWrite) (Object, error) {
	s := u.session
	next := write
	var crd Object
	err := retryOnRace(func() (err error) {
		if next.After == nil {
			next, err = u.check(ctx, write.definition)
			if err != nil {
				return err
			}
		}
		if next.After == nil { // Another release has made the same write, or an attempt whose response was lost has.
			crd, err = s.getter.crds.Get(ctx, write.definition.GetName(), metav1.GetOptions{})
			return err
		}
		crd, err = s.sendCRD(ctx, next.Change)
		next = crdWrite{}
		return err
	})
	if err == nil {
		// The transport would take a CRD for a hook if it still has Helm 2's annotation crd-install.
		s.getter.journal.record(Change{Before: write.Before, After: crd})
	}
	return crd, err
}

// createOthers passes each missing object of the crds directories that is not a CRD to create. One that exists may be shared,
// or hold data, and none of the guards fits it. So it stays as it is, with a warning if it differs.
func (u *crdUpdate) createOthers(ctx context.Context, create func(manifest []byte) error) error {
	for _, other := range u.others {
		u.session.observe(other.object)
		if err := u.createOther(ctx, other.object, create); err != nil {
			return fmt.Errorf("failed to install %s from %s: %w", apply.Title(other.object), other.file, err)
		}
	}
	return nil
}

func (u *crdUpdate) createOther(ctx context.Context, object Object, create func(manifest []byte) error) error {
	manifest, err := json.Marshal(object)
	if err != nil {
		return err
	}
	resources, err := u.session.kube.Build(bytes.NewReader(manifest), false)
	if err != nil {
		return err
	}
	for info, live := range readLive(resources) {
		if live.object == nil {
			return create(manifest)
		}
		if !enableDryRun(info) {
			continue
		}
		patched, err := helperFor(info).Patch(info.Namespace, info.Name, types.MergePatchType, manifest, nil)
		if err == nil && !sameState(live.object, as[Object](patched)) || err != nil && isObjectRejected(err) {
			notice.Warn(ctx, "%s differs from the one in the chart's crds directory, and stays so: crds: update only updates CRDs.",
				apply.Title(live.object))
		}
	}
	return nil
}

// updateCRDs is the dry run of Session.updateCRDs.
func (d *dryRun) updateCRDs(ctx context.Context, plan Plan, desired Desired) error {
	u, err := d.session.planCRDUpdate(ctx, plan, desired)
	if err != nil {
		return err
	}
	for _, write := range u.writes {
		change := Change{Before: write.Before, After: write.tried}
		d.session.getter.journal.record(change)
		d.predict(crdResource.GroupResource(), change)
	}
	d.publishCRDs()
	return u.createOthers(ctx, func(manifest []byte) error {
		_, err := d.createMissing(ctx, manifest)
		return err
	})
}

// withWrittenCRDs adds to an operation's error that the CRDs which UpdateCRDs has written stay. err may be nil.
func (s *Session) withWrittenCRDs(err error) error {
	if err == nil || len(s.writtenCRDs) == 0 {
		return err
	}
	return fmt.Errorf("%w\nThese CRDs stay as the chart has them, since an older schema could drop data, and no rollback restores them: %s",
		err, listTitles(s.writtenCRDs))
}
