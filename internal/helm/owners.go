package helm

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// keepOwnerReferences copies a stored revision's ownerReferences into the request that replaces it.
//
// An operator's proxy adds an owner to everything that a playbook creates, and the SDK's update would drop it.
// The release's objects would then be garbage-collected with their owner, while its revision stayed as deployed.
func keepOwnerReferences(next http.RoundTripper, update *http.Request) error {
	read := update.Clone(update.Context())
	read.Method = http.MethodGet
	read.Body = nil
	read.ContentLength = 0
	read.URL.RawQuery = ""
	response, err := next.RoundTrip(read)
	if err != nil {
		return nil //nolint:nilerr // Storing the revision matters more than keeping its owners.
	}
	defer response.Body.Close()
	var stored metav1.PartialObjectMetadata
	if json.NewDecoder(response.Body).Decode(&stored) != nil || len(stored.OwnerReferences) == 0 {
		return nil //nolint:nilerr // As above.
	}
	var record unstructured.Unstructured
	if err := json.NewDecoder(update.Body).Decode(&record.Object); err != nil {
		return err
	}
	record.SetOwnerReferences(stored.OwnerReferences)
	body, err := json.Marshal(record.Object)
	update.Body = io.NopCloser(bytes.NewReader(body))
	update.ContentLength = int64(len(body))
	update.GetBody = nil
	return err
}
