package helm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/rest"

	"kubeplay/internal/apply"
	"kubeplay/internal/apply/quirks"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
	"kubeplay/internal/predict"
)

// errNoDryRun means that the server cannot tell what a write would give.
var errNoDryRun = errors.New("the object cannot be dry-run")

// dryRun sends the writes of one operation as dry runs, and records their results in the session's journal.
type dryRun struct {
	session *Session
	// overlay also gets the results. It is nil unless later tasks are to see them.
	overlay *predict.Overlay
	// earlierMayAffect is the overlay's MayAffect as it was before this operation recorded anything.
	earlierMayAffect func(resource schema.GroupResource, namespace string) bool
	// runsHooksFirst is set if hooks would run before the writes.
	runsHooksFirst bool

	takeOwnership bool
	// isRollback is set for a rollback, which writes over an existing object whoever owns it.
	isRollback bool
	// threeWay says whether a custom resource's patch also undoes manual edits, as that of a built-in kind does.
	threeWay bool

	mu sync.Mutex
	// newCRDs holds the CRDs that the operation creates or changes, by the kind that they define.
	newCRDs map[schema.GroupKind]Object
	// estimated holds the titles of the existing objects for which estimate stood in.
	estimated []string
}

// liveRead is the result of reading an object. Both fields are nil if the object does not exist.
type liveRead struct {
	object Object
	err    error
}

// readLive reads the resources' objects. One with a generated name does not exist.
func readLive(resources kube.ResourceList) map[*resource.Info]liveRead {
	reads := make([]liveRead, len(resources))
	parallel.Each(len(resources), concurrency, func(i int) {
		info := resources[i]
		if info.Name == "" {
			return
		}
		found, err := helperFor(info).Get(info.Namespace, info.Name)
		if !apierrors.IsNotFound(err) {
			reads[i] = liveRead{object: as[Object](found), err: err}
		}
	})
	byResource := map[*resource.Info]liveRead{}
	for i, info := range resources {
		byResource[info] = reads[i]
	}
	return byResource
}

// apply dry-runs what the SDK does to get from the revision current, which may be nil, to next. It fails for the objects that
// isObjectRejected covers. unserved has an error for each object whose kind the cluster did not serve at the start.
func (d *dryRun) apply(ctx context.Context, current, next *Release) (unserved []*meta.NoKindMatchError, err error) {
	var originals kube.ResourceList
	var unservedOriginals []*meta.NoKindMatchError
	if current != nil {
		originals, unservedOriginals, err = d.session.buildDocuments(documentsOf(current.Manifest))
		if err != nil {
			return nil, err
		}
	}
	targets, unserved, err := d.session.build(next)
	if err != nil {
		return nil, err
	}
	if err := d.checkUnserved(ctx, slices.Concat(unserved, unservedOriginals), next.Manifest); err != nil {
		return nil, err
	}
	live := readLive(targets)
	originals, err = d.adopt(originals, targets, live, next)
	if err != nil {
		return unserved, err
	}
	err = forEachByKind(targets, func(target *resource.Info) error { return d.write(ctx, originals.Get(target), target, live[target]) })
	if err == nil && len(unserved) > 0 {
		err = d.createUnserved(ctx, next, targets)
	}
	if err != nil {
		return unserved, err
	}
	d.delete(originals.Difference(targets), func(original *resource.Info, found liveRead) bool {
		object := found.object
		if found.err != nil {
			object = objectOf(original)
		}
		return object.GetAnnotations()[kube.ResourcePolicyAnno] != kube.KeepPolicy
	})
	return unserved, ctx.Err()
}

// adopt returns the originals with the targets that are new to the release and exist already. As in Helm, each of those is its
// own original, and must have the release's label and annotations unless takeOwnership is set.
func (d *dryRun) adopt(originals, targets kube.ResourceList, live map[*resource.Info]liveRead, next *Release) (kube.ResourceList, error) {
	if d.isRollback {
		return originals, nil
	}
	var failures []error
	for _, target := range targets {
		object := live[target].object
		original := originals.Get(target)
		if object == nil || original != nil && original.Mapping.GroupVersionKind == target.Mapping.GroupVersionKind {
			continue
		}
		originals.Append(new(*target))
		if d.session.kube.isCreatedNamespace(target) {
			continue
		}
		d.threeWay = true // See kubeClient.Update.
		if !d.takeOwnership && !belongsTo(object, next) {
			failures = append(failures, fmt.Errorf("%s exists and cannot be imported into the current release without take_ownership",
				apply.Title(object)))
		}
	}
	return originals, joinErrors(failures)
}

// write dry-runs the create or update of one object. original is nil if the object is new to the release.
// If the dry run fails for a cause that a real run need not meet, write records an estimate.
func (d *dryRun) write(ctx context.Context, original, target *resource.Info, live liveRead) error {
	desired := objectOf(target).DeepCopy()
	err := live.err
	if err == nil {
		err = d.send(original, target, live.object)
	}
	switch {
	case err == nil:
		objectOf(target).SetName(desired.GetName()) // A real run would generate another name.
		d.record(target, Change{Before: live.object, After: objectOf(target)})
		if live.object != nil && original != nil && d.patchesTwoWay(original, target) {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.session.twoWayPatches = append(d.session.twoWayPatches, twoWayPatch{objectOf(original), desired, target})
		}
		return nil
	case isObjectRejected(err) || ctx.Err() != nil:
		return err
	}
	if err := d.checkFailedDryRun(ctx, target, err); err != nil {
		return err
	}
	return d.estimate(original, target, desired, live)
}

// send makes the dry run, and leaves the server's response in target.
func (d *dryRun) send(original, target *resource.Info, live Object) error {
	// Without an overlay, the server would validate a custom resource against its CRD's old schema.
	hasOldSchema := d.overlay == nil && d.newCRD(target.Mapping.GroupVersionKind.GroupKind()) != nil
	if !enableDryRun(target) || hasOldSchema {
		return errNoDryRun
	}
	client := d.session.kube
	if live == nil {
		return client.createOne(target)
	}
	var originals kube.ResourceList
	if original != nil {
		originals.Append(original)
	}
	_, err := client.Update(originals, kube.ResourceList{target},
		kube.ClientUpdateOptionServerSideApply(client.serverSide, client.forceConflicts),
		kube.ClientUpdateOptionThreeWayMergeForUnstructured(d.threeWay && !client.serverSide),
		kube.ClientUpdateOptionForceReplace(client.replace))
	return err
}

// delete records the deletion of those resources that exist and that deletes accepts. One that cannot be read counts as existing.
// It sends no dry run.
func (d *dryRun) delete(resources kube.ResourceList, deletes func(*resource.Info, liveRead) bool) {
	live := readLive(resources)
	for _, info := range resources {
		found := live[info]
		switch {
		case found == liveRead{} || !deletes(info, found):
		case found.err != nil:
			d.record(info, Change{Before: objectOf(info)})
		default:
			d.record(info, Change{Before: found.object})
		}
	}
}

// record adds a change to the journal and to the overlay.
func (d *dryRun) record(info *resource.Info, change Change) {
	if !sameState(change.Before, change.After) {
		d.session.getter.journal.record(change)
		d.predict(info.Mapping.Resource.GroupResource(), change)
	}
}

// predict passes a change on to the later writes of this operation, and to later tasks.
func (d *dryRun) predict(groupResource schema.GroupResource, change Change) {
	switch {
	case change.After == nil:
		d.overlay.Deleted(groupResource, change.Before)
		return
	case change.Before == nil:
		d.overlay.Created(groupResource, change.After)
	default:
		d.overlay.Updated(groupResource, change.After)
	}
	if groupResource == crdResource.GroupResource() {
		d.addCRD(change.After)
	}
}

// listTitles joins the first few titles, and counts the rest.
func listTitles(titles []string) string {
	if more := len(titles) - maxErrorsShown; more > 0 {
		titles = append(slices.Clone(titles[:maxErrorsShown]), fmt.Sprintf("and %d more", more))
	}
	return strings.Join(titles, ", ")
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
