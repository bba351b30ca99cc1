package cluster

import "net/http"

// Overlay stands between a client and its server, and may respond to a request in the server's place.
type Overlay interface {
	// RoundTrip handles one request. It reaches the server through next.
	RoundTrip(request *http.Request, next http.RoundTripper) (*http.Response, error)
}

// SetOverlay routes the client's later requests through an overlay. It must be called before the client is shared.
func (c *Client) SetOverlay(overlay Overlay) { c.overlay = overlay }

// Overlay returns the client's overlay, or nil.
func (c *Client) Overlay() Overlay { return c.overlay }

// ForgetCustomKinds drops what the task has discovered of custom groups, for when a CRD has changed.
func (c *Client) ForgetCustomKinds() { c.kinds.custom.byPath.Clear() }

// overlayTransport sends each request through the client's overlay, if it has one.
type overlayTransport struct {
	client *Client
	next   http.RoundTripper
}

func (t overlayTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.client.overlay == nil {
		return t.next.RoundTrip(request)
	}
	return t.client.overlay.RoundTrip(request, t.next)
}
