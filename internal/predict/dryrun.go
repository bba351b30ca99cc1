package predict

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
)

// dryRun responds to the dry run of a write. The server handles it unless a prediction has a bearing on it.
func (o *Overlay) dryRun(c *call) (*http.Response, error) {
	if c.request.Method == http.MethodPost && c.name == "" {
		var posted struct{ Metadata struct{ Name string } }
		_ = json.Unmarshal(c.body, &posted) // A body that is not an object is reported later.
		c.name = posted.Metadata.Name
	}
	_, predicted := o.state.get(c.key)
	if c.request.Method == http.MethodDelete || c.subresource == "eviction" {
		if predicted || o.state.hidesLive(c.key) {
			return o.simulateDelete(c)
		}
		return c.forward()
	}
	_, kindChanges := o.state.get(c.crdKey())
	if !predicted && !kindChanges && !o.state.hidesLive(c.key) && !o.inNewContainer(c.key) {
		response, err := c.fetch(acceptJSON)
		if err == nil {
			return respond(c.request, http.StatusOK, response)
		}
		isCollected := apierrors.IsAlreadyExists(err) && o.state.hasDeletions() // Its owner may have been deleted.
		if !isCollected && !o.wouldBeFixed(c, err) {
			return nil, err
		}
	}
	object, err := o.simulateWrite(c)
	if err != nil {
		return nil, err
	}
	return respond(c.request, http.StatusOK, object.Object)
}

// admissionErrors holds the words by which the server rejects an object because of another one. %s is the other one's name.
// The dry run of a RoleBinding fails for a missing Role only if the user lacks the verb bind (kubernetes/kubectl#1575).
var admissionErrors = map[string]string{
	"serviceaccounts":                        `serviceaccount "%s" not found`,
	"roles.rbac.authorization.k8s.io":        `"%s" not found`,
	"clusterroles.rbac.authorization.k8s.io": `"%s" not found`,
	"priorityclasses.scheduling.k8s.io":      `no PriorityClass with name %s was found`,
	"runtimeclasses.node.k8s.io":             `RuntimeClass "%s" not found`,
	"resourcequotas":                         `quota: %s`,
}

// wouldBeFixed reports whether the server rejected a dry run because of another object, which an earlier task would have changed.
func (o *Overlay) wouldBeFixed(c *call, err error) bool {
	if !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
		return o.wouldBeReleased(c, err)
	}
	if _, relabelled := o.state.get(c.namespaceKey()); relabelled && strings.Contains(err.Error(), "violates PodSecurity") {
		return true
	}
	causes := o.state.where(func(k key) bool {
		wording, known := admissionErrors[k.resource.String()]
		return known && (k.namespace == "" || k.namespace == c.namespace) && strings.Contains(err.Error(), fmt.Sprintf(wording, k.name))
	})
	for k, p := range causes {
		if p.object != nil || k.resource.Resource == "resourcequotas" {
			return true
		}
	}
	return false
}

// simulateDelete responds to the dry run of a delete or an eviction. The server still checks one of an object that it has.
func (o *Overlay) simulateDelete(c *call) (*http.Response, error) {
	object, err := o.current(c)
	if err != nil {
		return nil, err
	}
	if !o.state.isNew(c.key) {
		return c.forward()
	}
	var options metav1.DeleteOptions
	_ = json.Unmarshal(c.body, &options) // An eviction has no preconditions at this level, and a delete may have no body.
	if given := options.Preconditions; given != nil && given.UID != nil && *given.UID != object.GetUID() {
		return nil, apierrors.NewConflict(c.resource, c.name, errors.New("the UID in the precondition does not match the UID in record"))
	}
	return respond(c.request, http.StatusOK, metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusSuccess,
		Details:  &metav1.StatusDetails{Name: c.name, Group: c.resource.Group, Kind: c.resource.Resource, UID: object.GetUID()},
	})
}

// simulateWrite returns the object that a create, a replace or a patch would leave, or the error that it would meet.
func (o *Overlay) simulateWrite(c *call) (*unstructured.Unstructured, error) {
	if o.state.isDeleted(c.crdKey()) {
		return nil, apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false)
	}
	isApply := types.PatchType(c.request.Header.Get("Content-Type")) == types.ApplyPatchType
	mayCreate := c.request.Method == http.MethodPost || isApply && c.subresource == ""
	var current *unstructured.Unstructured
	if c.name != "" {
		var err error
		current, err = o.current(c)
		// A role that may create need not be allowed to get.
		isAbsent := apierrors.IsNotFound(err) || apierrors.IsForbidden(err) && c.request.Method == http.MethodPost
		if err != nil && (!isAbsent || !mayCreate) {
			return nil, err
		}
	}
	switch {
	case current == nil && o.state.isDeleted(c.namespaceKey()):
		return nil, apierrors.NewNotFound(namespaces, c.namespace)
	case c.subresource == "scale":
		return o.simulateScale(c, current)
	case c.request.Method == http.MethodPost:
		return o.simulateCreate(c, current != nil)
	}
	desired, err := o.edit(c, current)
	if err != nil {
		return nil, err
	}
	if c.subresource == "status" {
		object := current.DeepCopy()
		object.Object["status"] = desired.Object["status"]
		return object, o.admitSubresource(c, current, object)
	}
	return o.simulateUpdate(c, current, desired, isApply)
}

// simulateCreate handles a POST. As the server does, it checks the object before it reports that the name is taken.
func (o *Overlay) simulateCreate(c *call, exists bool) (*unstructured.Unstructured, error) {
	object, err := decodeObject(c.body)
	if err != nil {
		return nil, err
	}
	object.SetNamespace(c.namespace)
	if object.GetName() == "" && object.GetGenerateName() != "" {
		const longestPrefix, suffixLength = 58, 5
		object.SetName(fmt.Sprintf("%.*s%s", longestPrefix, object.GetGenerateName(), utilrand.String(suffixLength)))
	}
	object, err = o.admit(c, nil, object)
	if err != nil {
		return nil, err
	}
	if exists {
		return nil, apierrors.NewAlreadyExists(c.resource, c.name)
	}
	setServerFields(object)
	if len(object.GetManagedFields()) == 0 {
		o.trackUpdate(c, nil, object)
	}
	return object, nil
}

// simulateUpdate handles a replace or a patch whose outcome is desired. current is nil for a server-side apply that creates.
func (o *Overlay) simulateUpdate(c *call, current, desired *unstructured.Unstructured, isApply bool) (*unstructured.Unstructured, error) {
	desired.SetNamespace(c.namespace)
	if current != nil {
		if uid := desired.GetUID(); uid != "" && uid != current.GetUID() {
			return nil, apierrors.NewConflict(c.resource, c.name, errors.New("the UID in the object does not match the UID in record"))
		}
		keepServerFields(desired, current)
	}
	owners := desired.GetManagedFields()
	object := desired
	if current == nil || !reflect.DeepEqual(withoutOwners(current), withoutOwners(desired)) {
		var err error
		object, err = o.admit(c, current, desired)
		if err != nil {
			return nil, err
		}
	}
	if current != nil {
		keepServerFields(object, current)
	}
	setServerFields(object)
	if isApply {
		object.SetManagedFields(owners)
	} else {
		o.trackUpdate(c, current, object)
	}
	return object, nil
}

// keepServerFields gives an object the metadata of its previous version that no write can change.
func keepServerFields(object, previous *unstructured.Unstructured) {
	object.SetUID(previous.GetUID())
	object.SetCreationTimestamp(previous.GetCreationTimestamp())
	object.SetDeletionTimestamp(previous.GetDeletionTimestamp())
	object.SetResourceVersion(previous.GetResourceVersion())
	object.SetGeneration(previous.GetGeneration())
}

// withoutOwners returns a copy of an object's content without its managedFields.
func withoutOwners(object *unstructured.Unstructured) map[string]any {
	object = object.DeepCopy()
	object.SetManagedFields(nil)
	return object.Object
}

// decodeObject reads an object from JSON.
func decodeObject(data []byte) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(data, &object.Object); err != nil || object.Object == nil {
		return nil, apierrors.NewBadRequest("the request's body is not a JSON object")
	}
	return object, nil
}
