package forward

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestRedirectOf(t *testing.T) {
	for name, c := range map[string]struct {
		method   string
		status   int
		location string
		want     string
	}{
		"a relative path":    {http.MethodGet, http.StatusFound, "b%2Fc", "http://web/a/b%2Fc"},
		"the same host":      {http.MethodHead, http.StatusPermanentRedirect, "http://web/d", "http://web/d"},
		"another host":       {http.MethodGet, http.StatusFound, "http://other/", ""},
		"another scheme":     {http.MethodGet, http.StatusFound, "https://web/", ""},
		"a login in the URL": {http.MethodGet, http.StatusFound, "http://user@web/", ""},
		"a POST":             {http.MethodPost, http.StatusTemporaryRedirect, "/b", ""},
		"no redirect":        {http.MethodGet, http.StatusCreated, "/b", ""},
		"no location":        {http.MethodGet, http.StatusFound, "", ""},
	} {
		request := httptest.NewRequestWithContext(t.Context(), c.method, "http://web/a/", nil)
		got := ""
		if next := redirectOf(request, &http.Response{StatusCode: c.status, Header: http.Header{"Location": {c.location}}}); next != nil {
			got = next.String()
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
