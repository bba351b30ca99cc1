package helm

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"strings"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// objectPath matches the URL path of one object, and not that of a list, a subresource or discovery.
var objectPath = regexp.MustCompile(`/(api|apis/[^/]+)/[^/]+/(namespaces/[^/]+/)?[^/]+/[^/]+$`)

// observe learns from the response to one of the SDK's requests, which must not be a dry run.
// The SDK reads each object before it changes or deletes it, so the journal needs no request of its own.
func (j *journal) observe(request *http.Request, response *http.Response) error {
	path := request.URL.Path
	isCreate := request.Method == http.MethodPost
	if !isCreate && !objectPath.MatchString(path) || strings.Contains(path, "/"+revisionPrefix) {
		return nil
	}
	isGone := response.StatusCode == http.StatusNotFound
	succeeded := response.StatusCode < http.StatusMultipleChoices
	switch {
	case request.Method == http.MethodDelete && (succeeded || isGone):
		// An object that has just been read may be gone already, with its owner or its CRD.
		j.recordWrite(parseObject(j.swapLastSeen(path, nil)), nil)
		return nil
	case isGone:
		j.swapLastSeen(path, nil)
		return nil
	case !succeeded:
		return nil
	}
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	if err != nil {
		return err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	if request.Method == http.MethodGet {
		j.swapLastSeen(path, body)
		return nil
	}
	after := parseObject(body)
	if after == nil {
		return nil
	}
	if isCreate {
		path += "/" + after.GetName()
	}
	before := j.swapLastSeen(path, body)
	if isCreate || response.StatusCode == http.StatusCreated {
		before = nil
	}
	j.recordWrite(parseObject(before), after)
	return nil
}

// swapLastSeen stores the latest response for an object, and returns the one before it. nil means that there is no object.
func (j *journal) swapLastSeen(path string, body []byte) []byte {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.lastSeen == nil {
		j.lastSeen = map[string][]byte{}
	}
	previous := j.lastSeen[path]
	j.lastSeen[path] = body
	return previous
}

// recordWrite records a write, unless it is to a hook or a stored revision.
func (j *journal) recordWrite(before, after Object) {
	change := Change{Before: before, After: after}
	object := change.Object()
	if object == nil || strings.HasPrefix(object.GetName(), revisionPrefix) {
		return
	}
	if _, isHook := object.GetAnnotations()[releasev1.HookAnnotation]; !isHook {
		j.record(change)
	}
}

// parseObject returns the object in a body, or nil if it holds none.
func parseObject(body []byte) Object {
	object := &unstructured.Unstructured{}
	if object.UnmarshalJSON(body) != nil || object.GetName() == "" {
		return nil
	}
	return object
}
