package testopenshift

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	imagev1 "github.com/openshift/api/image/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

func TestWriteError(t *testing.T) {
	for want, err := range map[int]error{
		http.StatusNotFound:   apierrors.NewNotFound(imagev1.Resource("images"), "a"),
		http.StatusBadRequest: errors.New("malformed"),
	} {
		recorder := httptest.NewRecorder()
		writeError(recorder, err)
		if recorder.Code != want || !strings.Contains(recorder.Body.String(), `"kind":"Status"`) {
			t.Errorf("%v: got %d %s, want a Status with %d", err, recorder.Code, recorder.Body, want)
		}
	}
}

func TestApplyPatch(t *testing.T) {
	for patchType, c := range map[types.PatchType]struct{ patch, want string }{
		types.JSONPatchType:           {`[{"op": "add", "path": "/users/-", "value": "bob"}]`, `"users":["ann","bob"]`},
		types.StrategicMergePatchType: {`{"users": ["bob"]}`, `"users":["bob"]`},
		types.ApplyPatchType:          {"users: [bob]", `"managedFields":[{"operation":"Apply"}]`},
	} {
		old := &unstructured.Unstructured{Object: map[string]any{"users": []any{"ann"}}}
		if got, err := applyPatch(old, patchType, []byte(c.patch)); err != nil || !strings.Contains(string(got), c.want) {
			t.Errorf("%s: got %s, %v, want %s", patchType, got, err, c.want)
		}
	}
}
