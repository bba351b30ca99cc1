package testopenshift

import (
	"encoding/json"
	"io"
	"net/http"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

var viewVerbs = []string{"create", "delete", "get", "list", "patch", "update"}

// view serves a kind that OpenShift computes from another, as it does a Project from a Namespace. It serves no watch.
// Its functions find the namespace and the name among the request's path values.
type view[T any] struct {
	group    string
	resource metav1.APIResource

	get  func(r *http.Request) (*T, error)
	list func(r *http.Request) ([]*T, error)
	// base, if set, takes the place of get for the object that an update starts from.
	base   func(r *http.Request) (*T, error)
	create func(r *http.Request, object *T) (*T, error)
	update func(r *http.Request, object, old *T) (*T, error)
	remove func(r *http.Request, options metav1.DeleteOptions) error
}

// register adds the view's handlers to the server.
func (v view[T]) register(s *Server) {
	root := "/apis/" + v.kind().GroupVersion().String()
	collection := root + "/" + v.resource.Name
	if v.resource.Namespaced {
		s.api.HandleFunc("GET "+collection, v.serveList)
		collection = root + "/namespaces/{namespace}/" + v.resource.Name
	}
	s.api.HandleFunc("GET "+collection, v.serveList)
	s.api.HandleFunc("POST "+collection, v.serve(http.StatusCreated, v.post))
	s.api.HandleFunc("GET "+collection+"/{name}", v.serve(http.StatusOK, v.get))
	s.api.HandleFunc("PUT "+collection+"/{name}", v.serve(http.StatusOK, v.edit))
	s.api.HandleFunc("PATCH "+collection+"/{name}", v.serve(http.StatusOK, v.edit))
	s.api.HandleFunc("DELETE "+collection+"/{name}", serveDelete(v.remove))
}

func (v view[T]) kind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: v.group + ".openshift.io", Version: "v1", Kind: v.resource.Kind}
}

func (v view[T]) encode(object *T) *unstructured.Unstructured {
	fields := toUnstructured(object)
	fields.SetGroupVersionKind(v.kind())
	return fields
}

// serve adapts a function that returns an object into a handler, which responds with code on success.
func (v view[T]) serve(code int, handle func(*http.Request) (*T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		object, err := handle(r)
		if err != nil {
			writeError(w, err)
			return
		}
		writeJSON(w, code, v.encode(object))
	}
}

// serveList serves a list, and rejects a watch.
func (v view[T]) serveList(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Has("watch") {
		writeError(w, apierrors.NewMethodNotSupported(schema.GroupResource{Group: v.kind().Group, Resource: v.resource.Name}, "watch"))
		return
	}
	objects, err := v.list(r)
	if err != nil {
		writeError(w, err)
		return
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(v.kind().GroupVersion().WithKind(v.resource.Kind + "List"))
	for _, object := range objects {
		list.Items = append(list.Items, *v.encode(object))
	}
	writeJSON(w, http.StatusOK, list)
}

func (v view[T]) post(r *http.Request) (*T, error) {
	object := new(T)
	if err := json.NewDecoder(r.Body).Decode(object); err != nil {
		return nil, err
	}
	return v.create(r, object)
}

// edit handles a PUT or a PATCH: it reads the old object, works out the new one, and calls update.
func (v view[T]) edit(r *http.Request) (*T, error) {
	read := v.get
	if v.base != nil {
		read = v.base
	}
	old, err := read(r)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(r.Body)
	if err == nil && r.Method == http.MethodPatch {
		body, err = applyPatch(v.encode(old), types.PatchType(r.Header.Get("Content-Type")), body)
	}
	if err != nil {
		return nil, err
	}
	object := new(T)
	if err := json.Unmarshal(body, object); err != nil {
		return nil, err
	}
	return v.update(r, object, old)
}

// applyPatch returns the JSON of old with a patch applied.
// A strategic merge patch is treated as a JSON merge patch, since these kinds have no lists that merge.
// So is a server-side apply: a view keeps no field owners, so it never conflicts and removes nothing.
func applyPatch(old *unstructured.Unstructured, patchType types.PatchType, patch []byte) ([]byte, error) {
	if patchType == types.ApplyPatchType {
		entry := metav1.ManagedFieldsEntry{Operation: metav1.ManagedFieldsOperationApply}
		old.SetManagedFields(append(old.GetManagedFields(), entry))
	}
	document, err := old.MarshalJSON()
	if err != nil {
		return nil, err
	}
	if patchType == types.JSONPatchType {
		operations, err := jsonpatch.DecodePatch(patch)
		if err != nil {
			return nil, err
		}
		return operations.Apply(document)
	}
	patch, err = yaml.YAMLToJSON(patch)
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(document, patch)
}

// serveDelete adapts a function that deletes an object into a handler.
func serveDelete(remove func(*http.Request, metav1.DeleteOptions) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		options := metav1.DeleteOptions{DryRun: dryRunOf(r)}
		_ = json.NewDecoder(r.Body).Decode(&options) // A delete needs no body.
		if err := remove(r, options); err != nil {
			writeError(w, err)
			return
		}
		writeJSON(w, http.StatusOK, metav1.Status{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
			Status:   metav1.StatusSuccess,
		})
	}
}
