package cluster

import (
	"bytes"
	"context"
	"encoding/json"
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
	// storesNothing matches what is posted only for its answer: a review, or a request for a token.
	storesNothing = regexp.MustCompile(`/apis/(authentication|authorization)\.k8s\.io/|/api/v1/namespaces/[^/]+/serviceaccounts/[^/]+/token$`)
	// onSubresource matches a path below an object, where the name in the body guards nothing.
	onSubresource = regexp.MustCompile(`/namespaces/[^/]+/[^/]+/[^/]+/[^/]+$`)
)

func newCall(request *http.Request) (*call, error) {
	if request.Body == nil {
		return &call{request: request}, nil
	}
	defer func() { _ = request.Body.Close() }()
	body, err := io.ReadAll(request.Body)
	return &call{request: request, body: body}, err
}

func (c *call) copy(ctx context.Context) *http.Request {
	request := c.request.Clone(ctx)
	request.Body, request.GetBody, request.ContentLength = nil, nil, int64(len(c.body))
	if len(c.body) > 0 {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(c.body)), nil }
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
		return !c.request.URL.Query().Has("dryRun") && !storesNothing.MatchString(c.request.URL.Path)
	}
}

// repeatable reports whether sending the request twice leaves what sending it once would.
func (c *call) repeatable() bool {
	switch {
	case !c.changes():
		return true
	case c.runsSomething():
		return false
	case c.request.Method == http.MethodPatch:
		return !strings.HasPrefix(c.request.Header.Get("Content-Type"), "application/json-patch")
	case c.request.Method == http.MethodPost:
		var object struct {
			Metadata struct {
				Name string `json:"name"`
			} `json:"metadata"`
			// An eviction that names a UID can hit no other pod.
			DeleteOptions struct {
				Preconditions struct {
					UID string `json:"uid"`
				} `json:"preconditions"`
			} `json:"deleteOptions"`
		}
		if json.Unmarshal(c.body, &object) != nil {
			return false
		}
		if onSubresource.MatchString(c.request.URL.Path) {
			return object.DeleteOptions.Preconditions.UID != ""
		}
		return object.Metadata.Name != ""
	default:
		return true
	}
}

func (c *call) mayRetry(result outcome, f fault) bool {
	if result.code == http.StatusTooManyRequests && strings.HasSuffix(c.request.URL.Path, "/eviction") {
		// A disruption budget's refusal belongs to the drain, which has its own deadline.
		return false
	}
	return result.attempts < f.attempts && (!f.maybeActed || c.repeatable())
}
