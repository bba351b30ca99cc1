// Package certpool builds the sets of certificate authorities that TLS connections trust.
package certpool

import "crypto/x509"

// FromPEM returns a pool of the certificates in a PEM bundle, and whether it holds any.
// As in kubectl, a certificate that cannot be parsed is skipped. client-go's cert.NewPoolFromBytes would reject the whole bundle.
func FromPEM(bundle []byte) (pool *x509.CertPool, ok bool) {
	pool = x509.NewCertPool()
	return pool, pool.AppendCertsFromPEM(bundle)
}

// SystemAnd returns a pool of the system's authorities and those in a PEM bundle, which may be empty.
func SystemAnd(bundle []byte) *x509.CertPool {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	pool.AppendCertsFromPEM(bundle)
	return pool
}
