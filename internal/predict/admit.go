package predict

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilrand "k8s.io/apimachinery/pkg/util/rand"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
)

// admit returns an object with its defaults, or the error with which the server would reject it. previous is nil for a create.
//
// Only the server knows all defaults and rules, so admit sends it the nearest dry run that it can take. If there is none, the
// object is checked against its schema.
func (o *Overlay) admit(c *call, previous, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	kind := o.schemaOf(c)
	if kind.predicted != nil {
		return admitCustom(c, kind, previous, object)
	}
	if previous != nil {
		if err := checkImmutable(previous, object, o.state.isNew(c.key)); err != nil {
			return nil, err
		}
		dropFieldsOfOldType(object, previous)
	}
	var admitted *unstructured.Unstructured
	var err error
	switch {
	case !cluster.SupportsDryRun(object.GroupVersionKind().GroupKind()):
	case previous != nil && !o.state.isNew(c.key):
		admitted, err = o.tryPatch(c, object)
	default:
		admitted, err = o.tryCreate(c, previous, object)
	}
	if admitted != nil || err != nil {
		return admitted, err
	}
	admitted, err = o.admitBySchema(c, object)
	if err == nil && previous != nil && isRespelling(previous, admitted) {
		return previous.DeepCopy(), nil
	}
	return admitted, err
}

// tryPatch dry-runs a patch that turns the live object into the given one. It returns nil if that tells nothing.
func (o *Overlay) tryPatch(c *call, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ctx := live(c.context())
	objects := o.client.Objects(c.apiResource(), c.namespace)
	stored, err := objects.Get(ctx, c.name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	object = object.DeepCopy()
	keepServerFields(object, stored)
	before, beforeErr := json.Marshal(withoutOwners(stored))
	after, afterErr := json.Marshal(withoutOwners(object))
	patch, patchErr := jsonpatch.CreateMergePatch(before, after)
	if err := cmp.Or(beforeErr, afterErr, patchErr); err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: c.query.Get("fieldValidation")}
	admitted, err := objects.Patch(ctx, c.name, types.MergePatchType, patch, options)
	// A role that may replace need not be allowed to patch.
	if o.wouldBeFixed(c, err) || apierrors.IsForbidden(err) && c.request.Method != http.MethodPatch {
		return nil, nil
	}
	return admitted, err
}

// standInNamespace is where the dry run of an object goes whose own namespace is only predicted. Every cluster has it.
const standInNamespace = metav1.NamespaceDefault

// deniedByPolicy matches the rejections of admission webhooks and policies, which may hold only in the stand-in namespace.
var deniedByPolicy = regexp.MustCompile(`denied (the )?request|admission webhook`)

// tryCreate dry-runs the create of an object that the server does not have. It returns nil if that tells nothing.
// previous is the predicted object that it replaces, or nil.
func (o *Overlay) tryCreate(c *call, previous, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	namespace := c.namespace
	standsIn := o.state.isNew(c.namespaceKey())
	if standsIn {
		if !o.honoursDryRun(c) {
			return nil, nil
		}
		namespace = standInNamespace
	}
	admitted, err := o.post(c, namespace, withoutAllocated(object, previous))
	if apierrors.IsAlreadyExists(err) {
		// The server checks the name last, so the object is valid. It only lacks its defaults.
		admitted = o.postUnderAnotherName(c, namespace, withoutAllocated(object, previous))
		if admitted == nil {
			return nil, nil
		}
		err = nil
	}
	_, isStatus := errors.AsType[*apierrors.StatusError](err)
	isMalformed := apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
	switch {
	case err == nil:
		admitted.SetNamespace(c.namespace)
		keepAllocated(admitted, previous)
		return admitted, nil
	case o.wouldBeFixed(c, err):
		return nil, nil
	case isStatus && standsIn && (!isMalformed || deniedByPolicy.MatchString(err.Error())):
		notice.Unknown(c.context(), "The server could not try some objects of the new namespace %s, so only their schemas were checked.",
			c.namespace)
		return nil, nil
	case previous != nil && apierrors.IsInvalid(err):
		// The server rejects some values in a create that it has set itself, such as a Job's selector.
		_, previousErr := o.post(c, namespace, withoutAllocated(previous, previous))
		if !hasNewCause(err, previousErr) {
			return nil, nil
		}
	}
	return nil, err
}

// honoursDryRun reports whether it is safe to dry-run an object that no task named. An aggregated API server may ignore dryRun.
func (o *Overlay) honoursDryRun(c *call) bool {
	return cluster.IsBuiltIn(c.resource.Group) || o.schemaOf(c).crd != nil
}

// postUnderAnotherName returns an object with the server's defaults, although a live one has its name. It returns nil if the
// server takes no other name for it, as for a CRD.
func (o *Overlay) postUnderAnotherName(c *call, namespace string, object *unstructured.Unstructured) *unstructured.Unstructured {
	if !o.honoursDryRun(c) {
		return nil
	}
	const randomLength = 16
	standIn := "kubeplay-" + utilrand.String(randomLength)
	renamed := object.DeepCopy()
	renamed.SetName(standIn)
	admitted, err := o.post(c, namespace, renamed)
	if err != nil {
		return nil
	}
	// The server copies the name into other fields, such as a Job's labels. Neither step can fail for what it has returned.
	data, _ := json.Marshal(admitted.Object)
	quoted, _ := json.Marshal(object.GetName())
	admitted, _ = decodeObject(bytes.ReplaceAll(data, []byte(standIn), quoted[1:len(quoted)-1]))
	return admitted
}

// post dry-runs the create of an object in a namespace.
func (o *Overlay) post(c *call, namespace string, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	object = object.DeepCopy()
	object.SetNamespace(namespace)
	object.SetResourceVersion("")
	object.SetUID("")
	object.SetManagedFields(nil)
	return o.client.Objects(c.apiResource(), namespace).Create(live(c.context()), object, metav1.CreateOptions{
		DryRun:          []string{metav1.DryRunAll},
		FieldManager:    c.query.Get("fieldManager"),
		FieldValidation: c.query.Get("fieldValidation"),
	})
}

// hasNewCause reports whether an Invalid error names a field that an earlier error, which may be nil, does not.
func hasNewCause(err, earlier error) bool {
	known := invalidFields(earlier)
	fields := invalidFields(err)
	return len(fields) == 0 || slices.ContainsFunc(fields, func(field string) bool { return !slices.Contains(known, field) })
}

func invalidFields(err error) (fields []string) {
	if failure, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus && failure.ErrStatus.Details != nil {
		for _, cause := range failure.ErrStatus.Details.Causes {
			fields = append(fields, cause.Field)
		}
	}
	return fields
}
