package transport

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// call is a request whose body is buffered, so that it can be sent more than once.
type call struct {
	request *http.Request
	body    []byte
}

var (
	// proxiedPath matches the subresources that the server forwards to a pod, service or node. Even a GET can have side effects there.
	proxiedPath = regexp.MustCompile(`/api/v1/(namespaces/[^/]+/(pods|services)|nodes)/[^/]+/(exec|attach|portforward|proxy)(/|$)`)
	// statelessPath matches the resources for which a POST stores nothing: a review, a Template to render, or a request for a token.
	statelessPath = regexp.MustCompile(`/apis/(authentication|authorization)\.k8s\.io/` +
		`|/processedtemplates$` +
		`|/api/v1/namespaces/[^/]+/serviceaccounts/[^/]+/token$`)
)

// newCall reads and closes the request's body.
func newCall(request *http.Request) (*call, error) {
	if request.Body == nil {
		return &call{request: request}, nil
	}
	defer func() { _ = request.Body.Close() }()
	body, err := io.ReadAll(request.Body)
	return &call{request: request, body: body}, err
}

// newRequest returns a copy of the request for one attempt. It calls onProgress as its body is sent.
func (c *call) newRequest(ctx context.Context, onProgress func()) *http.Request {
	request := c.request.Clone(ctx)
	request.Body = nil
	request.GetBody = nil
	request.ContentLength = int64(len(c.body))
	if len(c.body) > 0 {
		request.GetBody = func() (io.ReadCloser, error) {
			return progressReader{io.NopCloser(bytes.NewReader(c.body)), onProgress}, nil
		}
		request.Body, _ = request.GetBody()
	}
	return request
}

// isUpgrade reports whether the request opens a WebSocket or SPDY connection.
func (c *call) isUpgrade() bool {
	for name := range c.request.Header {
		if strings.EqualFold(name, "Sec-WebSocket-Protocol") || strings.EqualFold(name, "X-Stream-Protocol-Version") {
			return true
		}
	}
	return false
}

// isStream reports whether the response has no end of its own, as for a watch or a followed log.
func (c *call) isStream() bool {
	query := c.request.URL.Query()
	watch, _ := strconv.ParseBool(query.Get("watch"))
	follow, _ := strconv.ParseBool(query.Get("follow"))
	return watch || follow
}

// hasSideEffects reports whether the request can change anything, in the cluster or in a pod.
func (c *call) hasSideEffects() bool {
	if c.isUpgrade() || proxiedPath.MatchString(c.request.URL.Path) {
		return true
	}
	if c.request.Method == http.MethodGet || c.request.Method == http.MethodHead {
		return false
	}
	return !c.isDryRun() && !statelessPath.MatchString(c.request.URL.Path)
}

// isDryRun reports whether the request is a dry run. A delete says so in its body, and other requests in their query.
func (c *call) isDryRun() bool {
	if c.request.URL.Query().Has("dryRun") {
		return true
	}
	return c.request.Method == http.MethodDelete && bytes.Contains(c.body, []byte(`"dryRun":["All"]`))
}
