package fakeapi

import (
	"net/http"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Other tests take an empty Writes for proof that nothing was written.
func TestWritesIncludesFailedRequests(t *testing.T) {
	server := New(t)
	server.Fail("DELETE /", http.StatusForbidden)
	err := server.Client.Typed().CoreV1().Services("shop").Delete(t.Context(), "web", metav1.DeleteOptions{})
	isDelete := func(write Write) bool { return write.Path == "/api/v1/namespaces/shop/services/web" }
	if !apierrors.IsForbidden(err) || !slices.ContainsFunc(server.Writes(), isDelete) {
		t.Errorf("got %v and the writes %v", err, server.Writes())
	}
}
