package cluster

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"regexp"
	"strings"
	"time"

	"kubeplay/internal/base/notice"
)

// jwtPrefix is how every JWT starts: `{"` in base64.
const jwtPrefix = "eyJ"

// variableName matches what looks like the name of a Jinja variable: "token", or a name with a dot, an underscore or an index.
// Real tokens have longer parts, or other punctuation.
var variableName = regexp.MustCompile(`^[A-Za-z_]\w{0,39}(\.[A-Za-z_]\w{0,39}|\[['"]?[\w-]{1,40}['"]?\])+$` +
	`|^[A-Za-z]+(_[A-Za-z0-9]{1,15})+$|^token$`)

// unauthorizedHint returns the hint for a 401: which credential was rejected, and the likely reason.
func (c *Client) unauthorizedHint() string {
	id := c.identity
	hint := fmt.Sprintf("%s did not accept %s", c.link.Server, id.origin)
	certificate := parseCertificate(id.Cert)
	switch {
	case id.fromAPIKey && variableName.MatchString(id.Token) && !strings.HasPrefix(id.Token, jwtPrefix):
		return hint + `. Its value looks like a variable without braces: write api_key: "{{ name }}"`
	case id.fromAPIKey && strings.HasPrefix(strings.ToLower(id.Token), "bearer "):
		return hint + `. Give the token alone, without "Bearer"`
	case certificate != nil && time.Now().After(certificate.NotAfter):
		return hint + ": the client certificate expired at " + certificate.NotAfter.UTC().Format(time.RFC3339)
	case c.login != nil:
		return hint + ", even when renewed. Log in again, and check that the login is for this cluster"
	}
	return hint + ". Check for an expired login, or one meant for another cluster"
}

// traceTarget adds the server, the context and the identity to the task's trace.
func (c *Client) traceTarget(ctx context.Context) {
	if !notice.Tracing(ctx) {
		return
	}
	who := c.identity.origin
	if certificate := parseCertificate(c.identity.Cert); certificate != nil {
		who += fmt.Sprintf(" (certificate of %s)", certificate.Subject.CommonName)
	}
	if as := c.config.Impersonate.UserName; as != "" {
		who += ", impersonating " + as
	}
	notice.Trace(ctx, "server %s, context %s, with %s", c.link.Name(), cmp.Or(c.origin.Context, "(none)"), who)
}

// parseCertificate returns the certificate in the first PEM block of data, or nil if there is none.
func parseCertificate(data []byte) *x509.Certificate {
	block, _ := pem.Decode(data)
	if block == nil {
		return nil
	}
	certificate, _ := x509.ParseCertificate(block.Bytes)
	return certificate
}
