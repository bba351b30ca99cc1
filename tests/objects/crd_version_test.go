//go:build integration

package objects

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

// An API server may list a CRD's new version in discovery before it serves that version's objects.
func TestObjectWaitsForNewVersionOfItsCRD(t *testing.T) {
	eachApply(t, func(r release) {
		var requests atomic.Int32
		lagging := r.through(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
			if strings.Contains(request.URL.Path, "/v2/namespaces/") && requests.Add(1) <= 3 {
				http.NotFound(w, request)
				return
			}
			server.ServeHTTP(w, request)
		})
		v1 := lampVersion("v1", true, "colour")
		r.pass(r.lampCRD(v1))
		lagging.pass(r.lampCRD(v1+", "+lampVersion("v2", false, "colour")),
			"{apiVersion: NS.test/v2, kind: Lamp, metadata: {name: desk}, spec: {colour: red}}")
		r.wantField("lamps.v1.NS.test/desk", "spec.colour", `"red"`)
	})
}
