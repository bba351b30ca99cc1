package transport

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestBypassCache(t *testing.T) {
	const (
		pod  = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}`
		list = `{"apiVersion":"v1","kind":"PodList","items":[` + pod + `]}`
	)
	for name, c := range map[string]struct {
		path string
		// serverCode is the status of the request that bypasses the cache, and wantRequest is its URL.
		serverCode  int
		wantRequest string
		wantCode    int
		wantPrefix  string
	}{
		"a get":                 {podsPath + "/a", 200, podsPath + "?fieldSelector=metadata.name=a", 200, pod},
		"a deleted object":      {podsPath + "/b", 200, podsPath + "?fieldSelector=metadata.name=b", 404, `{"kind":"Status"`},
		"a namespace":           {"/api/v1/namespaces/a", 200, "/api/v1/namespaces?fieldSelector=metadata.name=a", 200, pod},
		"a list":                {podsPath, 200, podsPath + "?fieldSelector=metadata.name!=", 200, list},
		"a list by field":       {podsPath + "?fieldSelector=a=b", 200, podsPath + "?fieldSelector=a=b,metadata.name!=", 200, list},
		"a watch":               {podsPath + "?watch=true", 200, "/api/v1/watch/namespaces/a/pods?watch=true", 200, list},
		"no permission to list": {podsPath + "/a", 403, podsPath + "?fieldSelector=metadata.name=a", 200, "cached"},
		"not a resource":        {"/version", 200, "", 200, "cached"},
	} {
		t.Run(name, func(t *testing.T) {
			var requests int
			var second string
			client := newTestClient(t, counted(&requests, func(request *http.Request) (*http.Response, error) {
				if requests == 1 {
					return respond(http.StatusOK, "cached", "X-Cache", "HIT"), nil
				}
				second, _ = url.QueryUnescape(request.URL.RequestURI())
				return respond(c.serverCode, list), nil
			}))
			got := get(t.Context(), client, c.path)
			wantEqual(t, "second request", second, c.wantRequest)
			wantEqual(t, "status", got.code, c.wantCode)
			if !strings.HasPrefix(got.body, c.wantPrefix) {
				t.Errorf("got the body %s, want one that starts with %s", got.body, c.wantPrefix)
			}
		})
	}
}
