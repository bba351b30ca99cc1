package helm

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"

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
		answer = ownRevision(next, request)
	}
	if answer != nil {
		_ = response.Body.Close()
		response.StatusCode, response.Status = http.StatusOK, "200 OK"
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(answer)), int64(len(answer))
	}
	return response, nil
}

// ownRevision returns the stored revision if it is the one that the request carried. A rival's differs in its times.
func ownRevision(next http.RoundTripper, create *http.Request) []byte {
	var sent, stored struct {
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
		Data map[string]string `json:"data"`
	}
	if create.GetBody == nil {
		return nil
	}
	body, err := create.GetBody()
	if err != nil || json.NewDecoder(body).Decode(&sent) != nil || !strings.HasPrefix(sent.Metadata.Name, "sh.helm.release.v1.") {
		return nil
	}
	read := create.Clone(create.Context())
	read.Method, read.Body, read.URL = http.MethodGet, nil, create.URL.JoinPath(sent.Metadata.Name)
	read.URL.RawQuery = ""
	response, err := next.RoundTrip(read)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || json.Unmarshal(answer, &stored) != nil || !maps.Equal(sent.Data, stored.Data) {
		return nil
	}
	return answer
}
