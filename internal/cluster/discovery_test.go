package cluster

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

var fakeDiscovery = map[string]string{
	"/api/v1": `{"resources":[{"name":"pods","kind":"Pod","shortNames":["po"]},{"name":"pods/eviction","kind":"Eviction"}]}`,
	"/apis": `{"groups":[{"name":"apps","versions":[{"version":"v1"}]},{"name":"a.test","versions":[{"version":"v1"}]},
		{"name":"b.test","versions":[{"version":"v2"},{"version":"v1"}]}]}`,
	"/apis/apps/v1":   `{"resources":[{"name":"deployments","kind":"Deployment","shortNames":["deploy"]}]}`,
	"/apis/a.test/v1": `{"resources":[{"name":"twins","kind":"Twin"},{"name":"singles","kind":"Single"}]}`,
	"/apis/b.test/v1": `{"resources":[{"name":"twins","kind":"Twin"}]}`,
	"/apis/b.test/v2": `{"resources":[{"name":"processedtemplates","kind":"Template","verbs":["create"]},
		{"name":"templates","kind":"Template","verbs":["get"]}]}`,
}

func serveFakeDiscovery(w http.ResponseWriter, r *http.Request) {
	document, ok := fakeDiscovery[r.URL.Path]
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, document)
}

// connectToFake returns a client for a local server that runs handler.
func connectToFake(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return connect(t, newPool(t), Options{Host: server.URL, NoKubeconfig: true})
}

func TestResolve(t *testing.T) {
	client := connectToFake(t, serveFakeDiscovery)
	for name, c := range map[string]struct{ apiVersion, kind, want, wantError string }{
		"a core kind":                     {apiVersion: "v1", kind: "Pod", want: "v1 pods"},
		"a short name and no version":     {kind: "po", want: "v1 pods"},
		"a plural":                        {apiVersion: "apps/v1", kind: "Deployments", want: "apps/v1 deployments"},
		"a built-in kind with no group":   {apiVersion: "v1", kind: "deploy", want: "apps/v1 deployments"},
		"a custom kind with no group":     {apiVersion: "v1", kind: "Single", want: "a.test/v1 singles"},
		"the resource that can be read":   {apiVersion: "b.test/v2", kind: "Template", want: "b.test/v2 templates"},
		"a kind in two groups":            {apiVersion: "v1", kind: "Twin", wantError: "one of a.test/v1, b.test/v1"},
		"a subresource's kind":            {apiVersion: "v1", kind: "Eviction", wantError: "use kubeplay.core.k8s_drain"},
		"a group that is not served":      {apiVersion: "c.test/v1", kind: "Thing", wantError: "exact match for c.test/v1.Thing"},
		"a version that is a longer path": {apiVersion: "apps/v1/deployments", kind: "Pod", wantError: "is not an API version"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := client.Resolve(t.Context(), c.apiVersion, c.kind)
			if c.wantError != "" {
				wantError(t, err, c.wantError)
				return
			}
			must(t, err)
			want(t, "resource", got.APIVersion()+" "+got.Resource, c.want)
		})
	}
}

func TestResolveRefreshesCacheOnlyForMissingKind(t *testing.T) {
	var requests atomic.Int32
	client := connectToFake(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		serveFakeDiscovery(w, r)
	})
	for _, step := range []struct {
		kind         string
		wantUnknown  bool
		wantRequests int32
	}{
		{kind: "Missing", wantUnknown: true, wantRequests: 1},
		{kind: "Single", wantRequests: 1},
		{kind: "Missing", wantUnknown: true, wantRequests: 2},
	} {
		_, err := client.Resolve(t.Context(), "a.test/v1", step.kind)
		want(t, step.kind+" is unknown", IsUnknownKind(err), step.wantUnknown)
		want(t, "requests after "+step.kind, requests.Load(), step.wantRequests)
	}
}

func TestServedAs(t *testing.T) {
	client := connectToFake(t, serveFakeDiscovery)
	for name, c := range map[string]struct{ apiVersion, kind, want string }{
		"another version of a custom group": {apiVersion: "b.test/v9", kind: "Twin", want: "b.test/v1"},
		"not in another custom group":       {apiVersion: "b.test/v1", kind: "Single"},
		"a built-in kind that has moved":    {apiVersion: "extensions/v1beta1", kind: "Deployment", want: "apps/v1"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := client.ServedAs(t.Context(), c.apiVersion, c.kind)
			must(t, err)
			want(t, "versions", strings.Join(got, " "), c.want)
		})
	}
}
