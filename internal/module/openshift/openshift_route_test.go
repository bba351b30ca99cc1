package openshift

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/internal/apply"
)

func TestRouteSpec(t *testing.T) {
	for name, c := range map[string]struct {
		termination string
		tls         *routeTLS
		wantTLS     any
		wantError   string
	}{
		"insecure":         {termination: "insecure", tls: &routeTLS{Key: "k"}},
		"edge without tls": {termination: "edge", wantTLS: map[string]any{"termination": "edge"}},
		"a redirect": {
			termination: "edge",
			tls:         &routeTLS{Key: "k", InsecurePolicy: "redirect"},
			wantTLS:     map[string]any{"termination": "edge", "key": "k", "insecureEdgeTerminationPolicy": "Redirect"},
		},
		"disallow clears the policy": {
			termination: "edge",
			tls:         &routeTLS{InsecurePolicy: "disallow"},
			wantTLS:     map[string]any{"termination": "edge", "insecureEdgeTerminationPolicy": nil},
		},
		"passthrough with a certificate": {
			termination: "passthrough",
			tls:         &routeTLS{Certificate: "c", Key: "k"},
			wantError:   "'tls.certificate' is not supported",
		},
		"edge with a destination CA": {
			termination: "edge",
			tls:         &routeTLS{DestinationCACertificate: "c"},
			wantError:   "only valid for reencrypt",
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := routeOptions{State: apply.Present, Service: "web", Termination: c.termination, TLS: c.tls}
			spec, err := o.spec(t.Context())
			checkError(t, err, c.wantError)
			if diff := cmp.Diff(c.wantTLS, spec["tls"]); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// checkError fails the test unless err contains want. An empty want means no error.
func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if (err != nil) != (want != "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}
