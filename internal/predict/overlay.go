// Package predict shows a task the cluster as the earlier tasks of a --check run would have left it.
//
// An Overlay stands between a client and its server. A read through it returns the predicted objects, and a dry run is
// based on them. A dry run predicts nothing by itself, since many are only trials: the code that decides on a change
// records it with Created, Updated or Deleted. An Overlay sends the server no write that is not a dry run.
package predict

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"kubeplay/internal/cluster"
	"kubeplay/internal/manifest/validate"
	"kubeplay/internal/predict/journal"
)

// Overlay is one task's view of the predictions for one cluster. It is safe for concurrent use.
// The methods of a nil Overlay do nothing, so code that records a change need not ask whether the run predicts.
type Overlay struct {
	// task is the context of the task, for requests that no call of the client leads to.
	task      context.Context
	client    *cluster.Client
	journal   *journal.Journal
	validator *validate.Validator
	// load identifies the cluster, and reads its predictions into scope and state. Only its first call does anything.
	load  func() error
	scope journal.Scope
	state *state
	// rootCA returns the certificates that the cluster publishes in each namespace, or "" if the user may not read them.
	rootCA func() string
	// schemas and lackedNamespaces cache the results of schemaOf and lacksNamespace.
	schemas, lackedNamespaces sync.Map
}

// Attach gives a client an overlay with the journal's predictions. It sends no request until the client does.
func Attach(ctx context.Context, client *cluster.Client, predictions *journal.Journal) {
	o := &Overlay{task: ctx, client: client, journal: predictions, validator: validate.NewValidator(client), state: newState(nil)}
	o.load = sync.OnceValue(func() (err error) {
		o.scope, err = identify(live(ctx), client)
		if err != nil {
			return err
		}
		records, err := predictions.Read(o.scope)
		o.state = newState(records)
		return err
	})
	o.rootCA = sync.OnceValue(o.readRootCA)
	client.SetOverlay(o)
}

// Of returns the client's overlay. It is nil unless the task runs in check mode, in a run that was started with --check.
func Of(client *cluster.Client) *Overlay {
	if client == nil {
		return nil
	}
	overlay, _ := client.Overlay().(*Overlay)
	return overlay
}

// isActive reports whether there is an overlay, and its predictions could be loaded.
func (o *Overlay) isActive() bool { return o != nil && o.load() == nil }

type liveKey struct{}

// live returns a context whose requests go past the overlay, to the server.
func live(ctx context.Context) context.Context { return context.WithValue(ctx, liveKey{}, true) }

// RoundTrip implements cluster.Overlay.
func (o *Overlay) RoundTrip(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	if request.Context().Value(liveKey{}) != nil {
		return next.RoundTrip(request)
	}
	err := o.load()
	if err != nil {
		return respondWithError(request, err)
	}
	if o.state.isEmpty() {
		return next.RoundTrip(request)
	}
	c, err := newCall(request, next, o.client.Host())
	if err != nil {
		return nil, err
	}
	var response *http.Response
	switch {
	case c.isDiscovery():
		response, err = o.discover(c)
	case c.isRead() && c.name == "":
		response, err = o.list(c)
	case c.isRead():
		response, err = o.get(c)
	case c.isDryRun():
		response, err = o.dryRun(c)
	default:
		return c.forward()
	}
	if err != nil {
		return respondWithError(request, err)
	}
	return response, nil
}

// withoutURL returns the cause of a failed request of the overlay's own, so that the task's error names only one URL.
func withoutURL(err error) error {
	if failure, isURL := errors.AsType[*url.Error](err); isURL {
		return failure.Err
	}
	return err
}

// Created predicts that an object is created. The object should be the response to a dry run.
// An object that has only a generateName is left out, since no later task can know its name.
func (o *Overlay) Created(resource schema.GroupResource, object *unstructured.Unstructured) {
	if !o.isActive() || object.GetName() == "" {
		return
	}
	object = object.DeepCopy()
	setServerFields(object)
	if object.GetResourceVersion() == "" {
		object.SetResourceVersion(predictedVersion)
	}
	if resource == secrets {
		o.issueToken(object)
	}
	if isNamespace(resource) {
		o.createdNamespace(resource, object)
		return
	}
	o.record(resource, created, object)
}

// Updated predicts that an existing object is changed. The object should be the response to a dry run.
func (o *Overlay) Updated(resource schema.GroupResource, object *unstructured.Unstructured) {
	if o.isActive() {
		o.record(resource, updated, object)
	}
}

// Deleted predicts that an object is deleted. That covers the objects that it owns, and for a Namespace or a CRD the objects in
// it or of its kind.
func (o *Overlay) Deleted(resource schema.GroupResource, object *unstructured.Unstructured) {
	switch {
	case !o.isActive():
	case isNamespace(resource):
		o.record(namespaces, deleted, object)
		o.record(projects, deleted, object)
	default:
		o.deleteOwned(resource, object)
		o.record(resource, deleted, object)
		o.deleteDependents(object)
	}
}

// Orphaned is Deleted for a delete that leaves the object's dependents.
func (o *Overlay) Orphaned(resource schema.GroupResource, object *unstructured.Unstructured) {
	if o.isActive() {
		object = object.DeepCopy()
		object.SetUID("")
		o.Deleted(resource, object)
	}
}

// Predicts reports whether an earlier task would have changed an object or the CRD of its kind. What a read returns for such an
// object is not all that the server would have made of it.
func (o *Overlay) Predicts(resource schema.GroupResource, object *unstructured.Unstructured) bool {
	if !o.isActive() {
		return false
	}
	k := key{resource: resource, namespace: object.GetNamespace(), name: object.GetName()}
	_, isPredicted := o.state.get(k)
	_, hasPredictedCRD := o.state.get(k.crdKey())
	return isPredicted || hasPredictedCRD
}

// FromTyped returns an object of a built-in kind, such as a *corev1.Node, in the form that an Overlay records.
func FromTyped(typed runtime.Object) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	_ = scheme.Scheme.Convert(typed, object, nil) // It fails only for a type that is not built in.
	return object
}

// record adds a change to the task's own state, and to the journal.
func (o *Overlay) record(resource schema.GroupResource, what verb, object *unstructured.Unstructured) {
	if resource == crds && what != deleted {
		object = established(object)
	}
	if resource == secrets && what != deleted {
		object = object.DeepCopy()
		foldStringData(object) // An object that the server has not tried may still have it.
	}
	k := key{resource: resource, namespace: object.GetNamespace(), name: object.GetName()}
	if previous, _ := o.state.get(k); previous.withheld && what == updated {
		what = updatedBlindly
	}
	record := newRecord(k, what, object)
	o.state.replay(record)
	o.journal.Append(o.scope, record)
	if resource == crds {
		o.schemas.Clear()
		o.client.ForgetCustomKinds()
	}
}
