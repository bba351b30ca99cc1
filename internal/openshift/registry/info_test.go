package registry

import (
	"net/http"
	"strings"
	"testing"

	"kubeplay/internal/openshift/internal/fakeapi"
	"kubeplay/tests/rig/testvalue"
)

func TestFind(t *testing.T) {
	const (
		shared = `kind: ImageStream, metadata: {name: a, namespace: openshift},
			status: {dockerImageRepository: 'inside.test:5000/openshift/a', publicDockerImageRepository: outside.test/openshift/a}`
		other        = "kind: ImageStream, metadata: {name: a, namespace: shop}, status: {dockerImageRepository: other.test/shop/a}"
		unconfigured = "kind: ImageStream, metadata: {name: a, namespace: shop}"
		root         = "GET /apis/image.openshift.io/v1/"
	)
	for name, c := range map[string]struct {
		streams   []string
		forbidden string
		want      Hosts
		wantErr   string
	}{
		"shared namespace first":     {streams: []string{other, shared}, want: Hosts{"inside.test:5000", "outside.test"}},
		"any namespace":              {streams: []string{other}, want: Hosts{Internal: "other.test"}},
		"shared namespace forbidden": {streams: []string{other}, forbidden: root + "namespaces/", want: Hosts{Internal: "other.test"}},
		"all namespaces forbidden":   {streams: []string{other}, forbidden: root + "imagestreams", wantErr: "that this user may list"},
		"no streams":                 {wantErr: "No Image Streams could be located"},
		"no registry":                {streams: []string{unconfigured}, wantErr: "has not been configured"},
	} {
		t.Run(name, func(t *testing.T) {
			server := fakeapi.New(t, c.streams...)
			if c.forbidden != "" {
				server.Fail(c.forbidden, http.StatusForbidden)
			}
			got, err := Find(t.Context(), server.Client)
			if c.wantErr != "" {
				testvalue.WantError(t, err, c.wantErr)
			} else if err != nil || got != c.want {
				t.Errorf("got %+v, %v; want %+v", got, err, c.want)
			}
		})
	}
}

func TestPing(t *testing.T) {
	for name, c := range map[string]struct {
		code             int
		version, wantErr string
	}{
		"open registry":  {http.StatusOK, "registry/2.0", ""},
		"login required": {http.StatusUnauthorized, "registry/2.0", ""},
		"unavailable":    {http.StatusServiceUnavailable, "registry/2.0", "it returned 503"},
		"another server": {http.StatusOK, "", "is not a registry"},
	} {
		t.Run(name, func(t *testing.T) {
			server := fakeapi.New(t)
			server.Handle("GET /v2/", func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") != "" {
					t.Error("the ping carried credentials")
				}
				w.Header().Set("Docker-Distribution-Api-Version", c.version)
				w.WriteHeader(c.code)
			})
			err := Ping(t.Context(), server.Client, strings.TrimPrefix(server.URL, "https://"))
			if c.wantErr != "" {
				testvalue.WantError(t, err, c.wantErr)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}
