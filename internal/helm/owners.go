package helm

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// keepOwners adds a stored revision's owners to the request that replaces it. An operator's proxy gives it one, which
// the SDK would drop: the release's objects would then go with their owner, and its record stay as deployed.
func keepOwners(next http.RoundTripper, update *http.Request) error {
	read := update.Clone(update.Context())
	read.Method = http.MethodGet
	read.Body = nil
	read.URL.RawQuery = ""
	response, err := next.RoundTrip(read)
	if err != nil {
		return nil //nolint:nilerr // The record matters more than its owners.
	}
	defer response.Body.Close()
	var stored metav1.PartialObjectMetadata
	if json.NewDecoder(response.Body).Decode(&stored) != nil || len(stored.OwnerReferences) == 0 {
		return nil //nolint:nilerr // Likewise.
	}
	var record unstructured.Unstructured
	if err := json.NewDecoder(update.Body).Decode(&record.Object); err != nil {
		return err
	}
	record.SetOwnerReferences(stored.OwnerReferences)
	body, err := json.Marshal(record.Object)
	update.Body = io.NopCloser(bytes.NewReader(body))
	update.GetBody = nil
	return err
}
