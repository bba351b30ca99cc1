package testcluster

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"
)

func TestRelayReplacesCredentials(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL, " ", r.Header.Get("Authorization"))
	}))
	defer server.Close()

	response := relayOnce(t, server.URL)
	const want = "/api/v1/pods?limit=1 Bearer administrator"
	if got := response.Body.String(); got != want {
		t.Errorf("the server saw %q, want %q", got, want)
	}
}

func TestRelayReportsBrokenConnectionAsBadGateway(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()

	if got := relayOnce(t, server.URL).Code; got != http.StatusBadGateway {
		t.Errorf("got status %d, want %d", got, http.StatusBadGateway)
	}
}

// relayOnce sends one request, with a token of its own, through a relay to host.
func relayOnce(t *testing.T, host string) *httptest.ResponseRecorder {
	t.Helper()
	relay, err := NewRelay(&rest.Config{Host: host, BearerToken: "administrator"})
	if err != nil {
		t.Fatal(err)
	}
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/api/v1/pods?limit=1", nil)
	request.Header.Set("Authorization", "Bearer caller")
	response := httptest.NewRecorder()
	relay.ServeHTTP(response, request)
	return response
}
