package helm

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"kubeplay/internal/cluster"
)

// sendKnowingRepeats hides a refusal that a request earned only by being sent twice.
// The SDK would stop at it, and leave the release pending or half removed.
func sendKnowingRepeats(next http.RoundTripper, request *http.Request) (*http.Response, error) {
	watched, maybeActed := cluster.WithRetryWatch(request.Context())
	response, err := next.RoundTrip(request.WithContext(watched))
	if err != nil || !maybeActed() {
		return response, err
	}
	var answer []byte
	switch {
	case request.Method == http.MethodDelete && response.StatusCode == http.StatusNotFound:
		answer = []byte(`{"apiVersion":"v1","kind":"Status","status":"Success"}`)
	case request.Method == http.MethodPost && response.StatusCode == http.StatusConflict:
		answer = ownObject(next, request)
	}
	if answer != nil {
		_ = response.Body.Close()
		response.StatusCode, response.Status = http.StatusOK, "200 OK"
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(answer)), int64(len(answer))
	}
	return response, nil
}

// ownObject returns the stored object if it is the one that the request carried. A rival's revision differs in its
// times, and any other object of Helm's has annotations that name its release or its hook.
func ownObject(next http.RoundTripper, create *http.Request) []byte {
	var sent, stored unstructured.Unstructured
	if create.GetBody == nil {
		return nil
	}
	body, err := create.GetBody()
	if err != nil || json.NewDecoder(body).Decode(&sent.Object) != nil || sent.GetName() == "" {
		return nil
	}
	read := create.Clone(create.Context())
	read.Method, read.Body, read.URL = http.MethodGet, nil, create.URL.JoinPath(sent.GetName())
	read.URL.RawQuery = ""
	response, err := next.RoundTrip(read)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || json.Unmarshal(answer, &stored.Object) != nil || stored.GetName() != sent.GetName() {
		return nil
	}
	if strings.HasPrefix(sent.GetName(), "sh.helm.release.v1.") && !reflect.DeepEqual(sent.Object["data"], stored.Object["data"]) ||
		!labels.SelectorFromSet(sent.GetAnnotations()).Matches(labels.Set(stored.GetAnnotations())) {
		return nil
	}
	return answer
}
