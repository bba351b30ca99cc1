package forward

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
)

const maxRedirects = 10

var (
	redirectsWithBody    = []int{http.StatusTemporaryRedirect, http.StatusPermanentRedirect}
	redirectsWithoutBody = []int{http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther}
)

// follow sends a request, and returns the response that is not a redirect to follow. http.Client would alter the escapes
// of a Location, and fail on one that it cannot parse, even if it is not to be followed.
func follow(transport http.RoundTripper, request *http.Request) (*http.Response, error) {
	for range maxRedirects + 1 {
		response, err := transport.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		next := redirectOf(request, response)
		if next == nil {
			return response, nil
		}
		_ = response.Body.Close()
		request = request.Clone(request.Context())
		request.URL = next
		if request.GetBody != nil && slices.Contains(redirectsWithBody, response.StatusCode) {
			request.Body, _ = request.GetBody() // The body is in memory.
		} else {
			request.Body = nil
			request.GetBody = nil
			request.ContentLength = 0
		}
	}
	return nil, fmt.Errorf("it redirected more than %d times", maxRedirects)
}

// redirectOf returns the URL that a response redirects to. It is nil unless that is a GET or a HEAD within the same target.
func redirectOf(request *http.Request, response *http.Response) *url.URL {
	location := response.Header.Get("Location")
	redirects := slices.Contains(redirectsWithBody, response.StatusCode) || slices.Contains(redirectsWithoutBody, response.StatusCode)
	isRead := request.Method == http.MethodGet || request.Method == http.MethodHead
	if !redirects || location == "" || !isRead {
		return nil
	}
	next, err := request.URL.Parse(escapeUnsafe(location))
	if err != nil {
		return nil
	}
	sameHost := next.Host == request.URL.Host || next.Host == request.Host
	if !sameHost || next.Scheme != request.URL.Scheme || next.User != nil {
		return nil
	}
	next.Host = request.URL.Host
	return next
}
