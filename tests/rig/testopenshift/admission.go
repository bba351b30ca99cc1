package testopenshift

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"kubeplay/internal/base/nested"
)

// admission is what OpenShift does to the writes of a stored kind, and its CRD does not.
type admission struct {
	// rewrite, if set, alters the request's body.
	rewrite func(body []byte) []byte
	// check may alter the object as the write would leave it, or reject it. old is nil for a create.
	check func(ctx context.Context, object, old *unstructured.Unstructured) error
	// stored, if set, runs after a write that is not a dry run, and returns the object for the response.
	stored func(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error)
}

// admit puts the rules in front of every create, replace and patch of a namespaced kind.
func (s *Server) admit(group, plural string, rules admission) {
	handle := func(w http.ResponseWriter, r *http.Request) {
		recorded, err := s.writeWithAdmission(r, group, plural, rules)
		if err != nil {
			writeError(w, err)
			return
		}
		object := &unstructured.Unstructured{}
		if rules.stored == nil || len(dryRunOf(r)) > 0 || !succeeded(recorded, object) {
			replay(w, recorded, recorded.Body.Bytes())
			return
		}
		object, err = rules.stored(r.Context(), object)
		if err != nil {
			writeError(w, err)
			return
		}
		writeJSON(w, recorded.Code, object)
	}
	collection := " /apis/" + group + ".openshift.io/v1/namespaces/{namespace}/" + plural
	for _, pattern := range []string{"POST" + collection, "PUT" + collection + "/{name}", "PATCH" + collection + "/{name}"} {
		s.api.HandleFunc(pattern, handle)
	}
}

// writeWithAdmission learns a write's outcome by a dry run, checks that against the rules, and then sends the real write.
// If the rules change the object, it sends the whole changed object in place of the request's body.
func (s *Server) writeWithAdmission(r *http.Request, group, plural string, rules admission) (*httptest.ResponseRecorder, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	if rules.rewrite != nil {
		body = rules.rewrite(body)
	}
	r.Header.Set("Accept", "application/json")
	dryRun := r.Clone(r.Context())
	query := r.URL.Query()
	query.Set("dryRun", metav1.DryRunAll)
	dryRun.URL.RawQuery = query.Encode()
	dryRunResponse := s.record(dryRun, r.Method, body)
	outcome := &unstructured.Unstructured{}
	if !succeeded(dryRunResponse, outcome) {
		return dryRunResponse, nil
	}
	var old *unstructured.Unstructured
	if dryRunResponse.Code != http.StatusCreated {
		old, err = s.objects(group, plural).Namespace(outcome.GetNamespace()).Get(r.Context(), outcome.GetName(), metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
	}
	altered := outcome.DeepCopy()
	if err := rules.check(r.Context(), altered, old); err != nil {
		return nil, err
	}
	if reflect.DeepEqual(altered, outcome) {
		return s.record(r, r.Method, body), nil
	}

	method := http.MethodPut
	if old == nil {
		method = http.MethodPost
		if r.PathValue("name") != "" {
			r.URL.Path = path.Dir(r.URL.Path)
			r.URL.RawPath = ""
		}
	}
	r.Header.Set("Content-Type", "application/json")
	body, err = altered.MarshalJSON()
	if err != nil {
		return nil, err
	}
	recorded := s.record(r, method, body)
	recorded.Header()["Warning"] = dryRunResponse.Header()["Warning"]
	return recorded, nil
}

// succeeded reports whether a write was accepted, and then fills in the object.
func succeeded(recorded *httptest.ResponseRecorder, object *unstructured.Unstructured) bool {
	return recorded.Code < http.StatusMultipleChoices && object.UnmarshalJSON(bytes.Clone(recorded.Body.Bytes())) == nil
}

// setDefault sets a field that the object lacks.
func setDefault(object *unstructured.Unstructured, value any, path ...string) {
	if nested.Value(object.Object, path...) == nil {
		_ = unstructured.SetNestedField(object.Object, value, path...) // An object of the wrong shape gets no default.
	}
}

// invalid returns a 422 for the field errors, or nil if there are none.
func invalid(kind schema.GroupKind, name string, errs ...*field.Error) error {
	if len(errs) == 0 {
		return nil
	}
	return apierrors.NewInvalid(kind, name, errs)
}
