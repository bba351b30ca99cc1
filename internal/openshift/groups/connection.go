package groups

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"time"

	"github.com/go-ldap/ldap/v3"
	"github.com/openshift/library-go/pkg/security/ldaputil"
	"k8s.io/client-go/util/cert"
)

// connection puts a time limit on each call. It sets that on the socket, since go-ldap's own spares a TLS handshake.
type connection struct {
	socket net.Conn
	ldap   *ldap.Conn
	limit  time.Duration
	detach func() bool
}

// connect logs in. The connection ends with ctx.
func connect(ctx context.Context, c *Config, limit time.Duration) (*connection, error) {
	secure := &tls.Config{ServerName: c.hostname()}
	if c.CA != "" && !c.Insecure {
		var err error
		secure.RootCAs, err = cert.NewPool(c.CA)
		if err != nil {
			return nil, fmt.Errorf("Invalid LDAP Sync config: ca must be the path of a PEM file: %w", err)
		}
	}
	failure := func(err error) error {
		return fmt.Errorf("Cannot bind to the LDAP server '%s' due to: %w", c.URL, err)
	}
	socket, err := (&net.Dialer{Timeout: limit}).DialContext(ctx, "tcp", c.server.Host)
	if err != nil {
		return nil, failure(err)
	}
	conn := &connection{socket: socket, limit: limit, detach: context.AfterFunc(ctx, func() { _ = socket.Close() })}
	if err := conn.within(limit, func() error { return conn.logIn(ctx, c, secure) }); err != nil {
		conn.close()
		return nil, failure(err)
	}
	return conn, nil
}

func (conn *connection) logIn(ctx context.Context, c *Config, secure *tls.Config) error {
	stream := conn.socket
	encrypted := c.server.Scheme == ldaputil.SchemeLDAPS
	if encrypted {
		client := tls.Client(stream, secure)
		if err := client.HandshakeContext(ctx); err != nil {
			return fmt.Errorf("%w. If the certificate is not trusted, name its authority's file in ca", err)
		}
		stream = client
	}
	conn.ldap = ldap.NewConn(stream, encrypted)
	conn.ldap.Start()
	if !encrypted && !c.Insecure {
		if err := conn.ldap.StartTLS(secure); err != nil {
			return fmt.Errorf("StartTLS failed: %w. Name the authority's file in ca, or set insecure: true to send everything unencrypted", err)
		}
	}
	if c.BindDN == "" {
		return nil
	}
	return conn.ldap.Bind(c.BindDN, c.password)
}

func (conn *connection) close() {
	conn.detach()
	_ = conn.socket.Close()
	if conn.ldap != nil {
		_ = conn.ldap.Close()
	}
}

func (conn *connection) within(limit time.Duration, call func() error) error {
	deadline := time.Now().Add(limit)
	if err := conn.socket.SetDeadline(deadline); err != nil {
		return err
	}
	err := call()
	if err != nil && !time.Now().Before(deadline) {
		return fmt.Errorf("no answer within %s. If the server is only slow, raise request_timeout", limit)
	}
	return cmp.Or(err, conn.socket.SetDeadline(time.Time{}))
}

const maxIdlePages = 100

// search returns all that matches, or an error: never a part.
func (conn *connection) search(s *search, attributes []string) ([]*ldap.Entry, error) {
	request := ldap.NewSearchRequest(s.BaseDN, s.scope, s.deref, 0, int(s.Timeout), false, s.Filter, attributes, nil)
	paging := ldap.NewControlPaging(uint32(s.PageSize))
	if s.PageSize > 0 {
		request.Controls = []ldap.Control{paging}
	}
	var entries []*ldap.Entry
	// A cookie may stay the same from page to page, so only a new entry shows progress.
	seen := map[string]bool{}
	for idle := 0; idle < maxIdlePages; idle++ {
		var page *ldap.SearchResult
		err := conn.within(max(conn.limit, time.Duration(s.Timeout)*time.Second), func() (err error) {
			page, err = conn.ldap.Search(request)
			return err
		})
		if ldap.IsErrorWithCode(err, ldap.LDAPResultSizeLimitExceeded) {
			err = fmt.Errorf("%w. Set the query's pageSize, within the server's limit", err)
		}
		if err != nil {
			return nil, fmt.Errorf("LDAP search with base='%s' and filter='%s' failed: %w", s.BaseDN, s.Filter, err)
		}
		for _, entry := range page.Entries {
			if !seen[entry.DN] {
				entries = append(entries, entry)
				seen[entry.DN] = true
				idle = -1
			}
		}
		next, paged := ldap.FindControl(page.Controls, ldap.ControlTypePaging).(*ldap.ControlPaging)
		if !paged || len(next.Cookie) == 0 || s.PageSize == 0 {
			return entries, nil
		}
		paging.SetCookie(next.Cookie)
	}
	return nil, fmt.Errorf("LDAP search with base='%s' and filter='%s' failed: %d pages in a row had no new entry. Set the query's pageSize to 0", s.BaseDN, s.Filter, maxIdlePages)
}
