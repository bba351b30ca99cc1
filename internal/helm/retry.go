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

// deletedStatus is the body of a response to a delete that succeeded.
const deletedStatus = `{"apiVersion":"v1","kind":"Status","status":"Success"}`

// errRetryRejected means that a retried write got a 404 or a 409, which its own first attempt may have caused.
var errRetryRejected = errors.New("the write was rejected when it was sent again")

// sendWrite sends one of the SDK's writes. If the response is lost, it reads the object to learn whether the write
// took effect, and sends it again if not. The SDK alone would fail, and leave the release pending or half removed.
func sendWrite(client *cluster.Client, next http.RoundTripper, request *http.Request) (*http.Response, error) {
	write := &retriedWrite{next: next, request: request}
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		write.body, err = io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
	}
	response, _, err := edit.Edit[*http.Response]{
		Client: client,
		Send:   write.send,
		Read:   write.read,
		Done:   write.done,
		IsRace: func(err error) bool { return errors.Is(err, errRetryRejected) },
	}.Run(request.Context(), nil)
	if err != nil && write.rejection != nil {
		return write.rejection, nil
	}
	return response, err
}

// retriedWrite holds the state of one sendWrite. Its methods are the steps of an edit.Edit.
type retriedWrite struct {
	next    http.RoundTripper
	request *http.Request
	body    []byte

	// sent is the body as an object. It is parsed only once a read is needed.
	sent unstructured.Unstructured
	// lost is set once a response has been lost.
	lost bool
	// rejection is a 404 or 409 response to a retry. The SDK gets it unless a read confirms the write.
	rejection *http.Response
}

// send makes one attempt at the write.
func (w *retriedWrite) send(ctx context.Context, _ *http.Response) (*http.Response, error) {
	attempt := w.request.Clone(ctx)
	attempt.Body = io.NopCloser(bytes.NewReader(w.body))
	response, err := w.next.RoundTrip(attempt)
	if w.lost && err == nil && (response.StatusCode == http.StatusConflict || response.StatusCode == http.StatusNotFound) {
		w.rejection = response
		return nil, errRetryRejected
	}
	w.lost = w.lost || transport.IsLost(err)
	return response, err
}

// read gets the object that the write is for.
func (w *retriedWrite) read(ctx context.Context) (*http.Response, error) {
	_ = json.Unmarshal(w.body, &w.sent.Object) // A body that is not an object leaves sent without a name.
	get := w.request.Clone(ctx)
	get.Method = http.MethodGet
	get.Body = nil
	get.URL.RawQuery = ""
	if w.request.Method == http.MethodPost {
		if w.sent.GetName() == "" {
			return nil, errors.New("an object with a generated name cannot be read")
		}
		get.URL = get.URL.JoinPath(w.sent.GetName())
	}
	return w.next.RoundTrip(get)
}

// done reports whether the response to a read confirms the write. live is nil before the first attempt.
func (w *retriedWrite) done(_ context.Context, live *http.Response, _ bool) (bool, error) {
	switch {
	case live == nil:
		return false, nil
	case confirmWrite(live, w.request.Method, &w.sent):
		return true, nil
	case w.rejection != nil:
		return false, errRetryRejected
	}
	return false, nil
}

// confirmWrite reports whether the response to a read proves that a write took effect. It also rewrites that response
// into a successful one for the write. A patch is never confirmed, since sending it again does no harm.
func confirmWrite(live *http.Response, method string, sent *unstructured.Unstructured) bool {
	body, _ := io.ReadAll(live.Body) // The cluster's transport has buffered it.
	var stored unstructured.Unstructured
	confirmed := false
	switch {
	case method == http.MethodDelete:
		confirmed = live.StatusCode == http.StatusNotFound
		body = []byte(deletedStatus)
	case live.StatusCode != http.StatusOK || json.Unmarshal(body, &stored.Object) != nil:
		confirmed = false
	case strings.HasPrefix(sent.GetName(), revisionPrefix):
		// The same revision from a concurrent operation would have other timestamps in its data.
		confirmed = reflect.DeepEqual(sent.Object["data"], stored.Object["data"])
	case method == http.MethodPost:
		// The annotations name the object's release, or its hook.
		confirmed = labels.SelectorFromSet(sent.GetAnnotations()).Matches(labels.Set(stored.GetAnnotations()))
	}
	live.StatusCode = http.StatusOK
	live.Status = "200 OK"
	live.Body = io.NopCloser(bytes.NewReader(body))
	live.ContentLength = int64(len(body))
	return confirmed
}
