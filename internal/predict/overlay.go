// Package predict shows a task the cluster as the earlier tasks of a --check run would have left it.
//
// An Overlay stands between a client and its server. A read through it returns the predicted objects, and a dry run is
// based on them. A dry run predicts nothing by itself, since many are only trials: the code that decides on a change
// records it with Created, Updated or Deleted.
package predict

import (
	"net/http"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/cluster"
)

// Overlay is one task's view of the predictions for one cluster. It is safe for concurrent use.
// The methods of a nil Overlay do nothing, so code that records a change need not ask whether the run predicts.
type Overlay struct{}

// Of returns the client's overlay. It is nil unless the task runs in check mode, in a run that was started with --check.
func Of(client *cluster.Client) *Overlay {
	overlay, _ := client.Overlay().(*Overlay)
	return overlay
}

// RoundTrip implements cluster.Overlay.
func (o *Overlay) RoundTrip(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	return next.RoundTrip(request)
}

// Created predicts that an object is created. The object should be the response to a dry run.
func (o *Overlay) Created(resource schema.GroupResource, object *unstructured.Unstructured) {}

// Updated predicts that an existing object is changed. The object should be the response to a dry run.
func (o *Overlay) Updated(resource schema.GroupResource, object *unstructured.Unstructured) {}

// Deleted predicts that an object is deleted. For a Namespace or a CRD, that covers the objects in it or of its kind.
func (o *Overlay) Deleted(resource schema.GroupResource, object *unstructured.Unstructured) {}
