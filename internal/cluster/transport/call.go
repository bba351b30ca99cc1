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

// call is a request that can be sent more than once.
type call struct {
	request *http.Request
	body    []byte
}

var (
	// passedOn matches the subresources whose effect, whatever the method, is up to a pod or node.
	passedOn = regexp.MustCompile(`/api/v1/(namespaces/[^/]+/(pods|services)|nodes)/[^/]+/(exec|attach|portforward|proxy)(/|$)`)
	// storesNothing matches what is posted only for its answer: a review, a Template to render, or a request for a token.
	storesNothing = regexp.MustCompile(`/apis/(authentication|authorization)\.k8s\.io/|/processedtemplates$|/api/v1/namespaces/[^/]+/serviceaccounts/[^/]+/token$`)
)

func newCall(request *http.Request) (*call, error) {
	if request.Body == nil {
		return &call{request: request}, nil
	}
	defer func() { _ = request.Body.Close() }()
	body, err := io.ReadAll(request.Body)
	return &call{request: request, body: body}, err
}

func (c *call) copy(ctx context.Context, moved func()) *http.Request {
	request := c.request.Clone(ctx)
	request.Body = nil
	request.GetBody = nil
	request.ContentLength = int64(len(c.body))
	if len(c.body) > 0 {
		request.GetBody = func() (io.ReadCloser, error) { return watched{io.NopCloser(bytes.NewReader(c.body)), moved}, nil }
		request.Body, _ = request.GetBody()
	}
	return request
}

func (c *call) upgrades() bool {
	for name := range c.request.Header {
		if strings.EqualFold(name, "Sec-WebSocket-Protocol") || strings.EqualFold(name, "X-Stream-Protocol-Version") {
			return true
		}
	}
	return false
}

func (c *call) streams() bool {
	query := c.request.URL.Query()
	watch, _ := strconv.ParseBool(query.Get("watch"))
	follow, _ := strconv.ParseBool(query.Get("follow"))
	return watch || follow
}

func (c *call) runsSomething() bool {
	return c.upgrades() || passedOn.MatchString(c.request.URL.Path)
}

// changes reports whether the request can alter anything.
func (c *call) changes() bool {
	switch method := c.request.Method; {
	case c.runsSomething():
		return true
	case method == http.MethodGet, method == http.MethodHead:
		return false
	default:
		return !c.dryRun() && !storesNothing.MatchString(c.request.URL.Path)
	}
}

func (c *call) dryRun() bool {
	return c.request.URL.Query().Has("dryRun") || c.request.Method == http.MethodDelete && bytes.Contains(c.body, []byte(`"dryRun":["All"]`))
}

// mayRetry is false for a write that the server may have acted on. Its caller must first read what became of it.
func (c *call) mayRetry(result outcome, f retryPolicy) bool {
	if result.code == http.StatusTooManyRequests && strings.HasSuffix(c.request.URL.Path, "/eviction") {
		// A disruption budget's refusal belongs to the drain, which has its own deadline.
		return false
	}
	if failsFast, _ := c.request.Context().Value(failFastKey{}).(func(string) bool); failsFast != nil &&
		result.code >= http.StatusInternalServerError && failsFast(c.request.URL.Path) {
		f.attempts = 2
	}
	return result.attempts < f.attempts && (!f.mayHaveWritten || !c.changes())
}
