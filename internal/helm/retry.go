package helm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/cluster/transport"
)

// errRepeated stands for a refusal that a write may have earned only by being sent again.
var errRepeated = errors.New("the write was refused when it was sent again")

// sendAsEdit sees one of the SDK's writes through a lost answer. The SDK would stop at it, and leave the release
// pending or half removed.
func sendAsEdit(client *cluster.Client, next http.RoundTripper, request *http.Request) (*http.Response, error) {
	var sent unstructured.Unstructured
	var body []byte
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		body, err = io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
	}
	lost := false
	var refusal *http.Response
	response, _, err := edit.Edit[*http.Response]{
		Client: client,
		Send: func(ctx context.Context, _ *http.Response) (*http.Response, error) {
			attempt := request.Clone(ctx)
			attempt.Body = io.NopCloser(bytes.NewReader(body))
			response, err := next.RoundTrip(attempt)
			if lost && err == nil && (response.StatusCode == http.StatusConflict || response.StatusCode == http.StatusNotFound) {
				refusal = response
				return nil, errRepeated
			}
			lost = lost || transport.IsLost(err)
			return response, err
		},
		IsRace: func(err error) bool { return errors.Is(err, errRepeated) },
		Read: func(ctx context.Context) (*http.Response, error) {
			_ = json.Unmarshal(body, &sent.Object) // A body that is no object names none.
			read := request.Clone(ctx)
			read.Method = http.MethodGet
			read.Body = nil
			read.URL.RawQuery = ""
			if request.Method == http.MethodPost {
				if sent.GetName() == "" {
					return nil, errors.New("an object with a generated name cannot be read")
				}
				read.URL = read.URL.JoinPath(sent.GetName())
			}
			return next.RoundTrip(read)
		},
		Done: func(_ context.Context, live *http.Response, _ bool) (bool, error) {
			if live == nil || showsWrite(live, request.Method, &sent) {
				return live != nil, nil
			} else if refusal != nil {
				return false, errRepeated
			}
			return false, nil
		},
	}.Run(request.Context(), nil)
	if err != nil && refusal != nil {
		return refusal, nil
	}
	return response, err
}

// showsWrite reports whether the answer to a read proves that a write has landed, and makes it that write's answer.
// A patch is never proved, and can be sent again with no harm.
func showsWrite(live *http.Response, method string, sent *unstructured.Unstructured) bool {
	answer, _ := io.ReadAll(live.Body) // The cluster's transport has read it whole.
	var stored unstructured.Unstructured
	landed := false
	switch {
	case method == http.MethodDelete:
		landed = live.StatusCode == http.StatusNotFound
		answer = []byte(`{"apiVersion":"v1","kind":"Status","status":"Success"}`)
	case live.StatusCode != http.StatusOK || json.Unmarshal(answer, &stored.Object) != nil:
	case strings.HasPrefix(sent.GetName(), "sh.helm.release.v1."): // A rival's revision differs in its times.
		landed = reflect.DeepEqual(sent.Object["data"], stored.Object["data"])
	case method == http.MethodPost: // Its annotations name its release, or its hook.
		landed = labels.SelectorFromSet(sent.GetAnnotations()).Matches(labels.Set(stored.GetAnnotations()))
	}
	live.StatusCode = http.StatusOK
	live.Status = "200 OK"
	live.Body = io.NopCloser(bytes.NewReader(answer))
	live.ContentLength = int64(len(answer))
	return landed
}
