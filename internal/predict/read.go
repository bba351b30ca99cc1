package predict

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

const (
	acceptJSON         = "application/json"
	acceptMetadataList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

// get responds with one object, or with its status or scale.
func (o *Overlay) get(c *call) (*http.Response, error) {
	_, predicted := o.state.get(c.key)
	if !predicted && !o.inNewContainer(c.key) && !o.state.hasDeletions() {
		return c.forward()
	}
	if !predicted && !o.state.hidesLive(c.key) && c.subresource != "" {
		return c.forward()
	}
	object, err := o.current(c)
	if err != nil {
		return nil, err
	}
	if c.subresource == "scale" {
		object = o.scaleOf(c, object)
	}
	if c.wantsMetadataOnly() {
		return respond(c.request, http.StatusOK, query.MetadataOf(object.Object).Object)
	}
	return respond(c.request, http.StatusOK, object.Object)
}

// inNewContainer reports whether an object's Namespace or CRD exists only as a prediction.
func (o *Overlay) inNewContainer(k key) bool {
	return o.state.isNew(k.namespaceKey()) || o.state.isNew(k.crdKey())
}

// lacksNamespace reports whether a call's namespace is predicted, and the server does not have it. It asks once for each
// namespace, which saves a request for each object. A task with check_mode: false may have created the namespace.
func (o *Overlay) lacksNamespace(c *call) bool {
	if !o.state.isNew(c.namespaceKey()) {
		return false
	}
	ask := sync.OnceValue(func() bool {
		all := o.client.Objects(cluster.Resource{GroupVersionResource: namespaces.WithVersion("v1")}, "")
		_, err := all.Get(live(c.context()), c.namespace, metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	})
	cached, _ := o.lackedNamespaces.LoadOrStore(c.namespace, ask)
	return cached.(func() bool)()
}

// current returns the object of a call as the earlier tasks would have left it, or a NotFound error.
func (o *Overlay) current(c *call) (*unstructured.Unstructured, error) {
	notFound := apierrors.NewNotFound(c.resource, c.name)
	p, predicted := o.state.get(c.key)
	var object *unstructured.Unstructured
	switch {
	case p.object != nil:
		object = o.present(c, p)
	case predicted || o.state.hidesLive(c.key) || o.lacksNamespace(c):
		return nil, notFound
	default:
		var err error
		object, err = o.client.Objects(c.apiResource(), c.namespace).Get(live(c.context()), c.name, metav1.GetOptions{})
		// A user's permissions in a new namespace often come with it, as on OpenShift.
		if apierrors.IsForbidden(err) && o.inNewContainer(c.key) {
			return nil, notFound
		}
		if err != nil {
			return nil, err
		}
	}
	if o.state.lostOwners(object) {
		return nil, notFound
	}
	return object, nil
}

// present returns a predicted object in the API version of a call. Its fields are not converted.
func (o *Overlay) present(c *call, p prediction) *unstructured.Unstructured {
	object := p.decode()
	if p.withheld {
		warnOfWithheld(c.context(), object)
		if nested.Text(object.Object, "type") == "helm.sh/release.v1" {
			o.journal.LackedRelease.Store(true)
		}
	}
	wanted := c.groupVersion().String()
	if object.GetAPIVersion() != wanted && cluster.IsBuiltIn(c.resource.Group) {
		notice.Unknown(c.context(), "The %s %s is predicted in %s, and check mode does not convert it to %s.",
			object.GetKind(), object.GetName(), object.GetAPIVersion(), wanted)
	}
	object.SetAPIVersion(wanted)
	return object
}

func warnOfWithheld(ctx context.Context, secret *unstructured.Unstructured) {
	const text = "The predicted Secret %s/%s has empty values in this task, because the task reaches its host as a file. " +
		"Use a connection and a become method that can pipe."
	notice.Warn(ctx, text, secret.GetNamespace(), secret.GetName())
	notice.Unknown(ctx, text, secret.GetNamespace(), secret.GetName())
}

// list responds with one page of a list. It takes the changed and deleted objects out of each page, and adds the predicted
// ones to the first.
func (o *Overlay) list(c *call) (*http.Response, error) {
	predictions := o.state.where(func(k key) bool { return k.resource == c.resource && (c.namespace == "" || k.namespace == c.namespace) })
	_, kindChanges := o.state.get(c.crdKey())
	if len(predictions) == 0 && !kindChanges && !o.inNewContainer(c.key) && !o.state.hasDeletions() {
		return c.forward()
	}
	page, err := o.livePage(c)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, item := range nested.Maps(page, "items") {
		object := &unstructured.Unstructured{Object: item}
		k := key{resource: c.resource, namespace: object.GetNamespace(), name: object.GetName()}
		if _, predicted := predictions[k]; !predicted && !o.state.hidesLive(k) {
			objects = append(objects, object)
		}
	}
	if c.query.Get("continue") == "" {
		selected, err := o.selectPredicted(c, predictions)
		if err != nil {
			return nil, err
		}
		objects = append(objects, selected...)
	}
	objects = slices.DeleteFunc(objects, o.state.lostOwners)
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int {
		return cmp.Compare(a.GetNamespace()+"/"+a.GetName(), b.GetNamespace()+"/"+b.GetName())
	})
	items := make([]any, len(objects))
	for i, object := range objects {
		items[i] = object.Object
		if page["kind"] == "PartialObjectMetadataList" {
			items[i] = query.MetadataOf(object.Object).Object
		}
	}
	page["items"] = items
	unstructured.RemoveNestedField(page, "metadata", "remainingItemCount")
	return respond(c.request, http.StatusOK, page)
}

// livePage returns the server's page of a list. It is empty if the server does not know the namespace or the kind yet.
func (o *Overlay) livePage(c *call) (map[string]any, error) {
	accept := acceptJSON
	if c.wantsMetadataOnly() {
		accept = acceptMetadataList
	}
	page, err := c.fetch(accept)
	crd, _ := o.state.get(c.crdKey())
	isUnserved := apierrors.IsNotFound(err) && crd.object != nil
	isClosed := apierrors.IsForbidden(err) && o.inNewContainer(c.key)
	if !isUnserved && !isClosed {
		return page, err
	}
	if c.wantsMetadataOnly() {
		return map[string]any{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadataList", "metadata": map[string]any{}}, nil
	}
	resource, err := o.client.Resolve(c.context(), c.groupVersion().String(), c.resource.Resource)
	return map[string]any{"apiVersion": resource.APIVersion(), "kind": resource.Kind + "List", "metadata": map[string]any{}}, err
}

// selectPredicted returns the predicted objects that match the selectors of a list.
func (o *Overlay) selectPredicted(c *call, predictions map[key]prediction) ([]*unstructured.Unstructured, error) {
	byLabel, err := labels.Parse(c.query.Get("labelSelector"))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	byField, err := fields.ParseSelector(c.query.Get("fieldSelector"))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	name, byName := byField.RequiresExactMatch("metadata.name")
	var selected []*unstructured.Unstructured
	for k, p := range predictions {
		if p.object == nil || byName && k.name != name {
			continue
		}
		object := p.decode()
		if byLabel.Matches(labels.Set(object.GetLabels())) && byField.Matches(selectableFields(object, byField)) {
			p.withheld = p.withheld && !c.wantsMetadataOnly()
			selected = append(selected, o.present(c, p))
		}
	}
	return selected, nil
}

// selectableFields returns the values of the fields that a selector names.
func selectableFields(object *unstructured.Unstructured, selector fields.Selector) fields.Set {
	values := fields.Set{}
	for _, requirement := range selector.Requirements() {
		value := nested.Value(object.Object, strings.Split(requirement.Field, ".")...)
		switch {
		case value != nil:
			values[requirement.Field] = fmt.Sprint(value)
		case requirement.Value == "false" || requirement.Value == "0": // The server leaves out a zero value.
			values[requirement.Field] = requirement.Value
		}
	}
	return values
}
