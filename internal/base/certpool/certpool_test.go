package certpool

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"testing"

	"k8s.io/client-go/util/cert"
)

// newCA returns a self-signed certificate, and the same as PEM.
func newCA(t *testing.T) (*x509.Certificate, string) {
	t.Helper()
	_, key, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	ca, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "test"}, key)
	if err != nil {
		t.Fatal(err)
	}
	return ca, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Raw}))
}

func trusts(pool *x509.CertPool, certificate *x509.Certificate) bool {
	_, err := certificate.Verify(x509.VerifyOptions{Roots: pool})
	return err == nil
}

func TestFromPEM(t *testing.T) {
	ca, valid := newCA(t)
	const corrupt = "-----BEGIN CERTIFICATE-----\nanVuaw==\n-----END CERTIFICATE-----\n"
	for name, c := range map[string]struct {
		bundle string
		want   bool
	}{
		"one certificate":           {valid, true},
		"a corrupt one and a valid": {corrupt + valid, true},
		"only a corrupt one":        {corrupt, false},
		"not PEM":                   {"junk", false},
		"empty":                     {"", false},
	} {
		t.Run(name, func(t *testing.T) {
			pool, ok := FromPEM([]byte(c.bundle))
			if ok != c.want || trusts(pool, ca) != c.want {
				t.Errorf("got ok %t and trust %t, want %t", ok, trusts(pool, ca), c.want)
			}
		})
	}
}

func TestSystemAndDoesNotAffectOtherPools(t *testing.T) {
	ca, bundle := newCA(t)
	if !trusts(SystemAnd([]byte(bundle)), ca) {
		t.Error("the bundle's CA is not trusted")
	}
	if trusts(SystemAnd(nil), ca) {
		t.Error("a later pool trusts the earlier pool's CA")
	}
}
