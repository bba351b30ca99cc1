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

// connection is an LDAP connection with a timeout on each call. The timeout is a deadline on the socket, since go-ldap's own
// does not cover a TLS handshake.
type connection struct {
	socket  net.Conn
	ldap    *ldap.Conn
	timeout time.Duration
	// detach stops the socket from being closed when the context ends.
	detach func() bool
}

// connect dials the server and binds. The connection is closed when ctx ends.
func connect(ctx context.Context, c *Config, timeout time.Duration) (*connection, error) {
	tlsConfig := &tls.Config{ServerName: c.hostname()}
	if c.CA != "" && !c.Insecure {
		var err error
		tlsConfig.RootCAs, err = cert.NewPool(c.CA)
		if err != nil {
			return nil, fmt.Errorf("Invalid LDAP Sync config: ca must be the path of a PEM file: %w", err)
		}
	}
	failure := func(err error) error {
		return fmt.Errorf("Cannot bind to the LDAP server '%s' due to: %w", c.URL, err)
	}
	socket, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", c.server.Host)
	if err != nil {
		return nil, failure(err)
	}
	conn := &connection{socket: socket, timeout: timeout, detach: context.AfterFunc(ctx, func() { _ = socket.Close() })}
	if err := conn.withTimeout(timeout, func() error { return conn.bind(ctx, c, tlsConfig) }); err != nil {
		conn.close()
		return nil, failure(err)
	}
	return conn, nil
}

// bind sets up TLS or StartTLS as the configuration asks, and then authenticates if it has a bindDN.
func (conn *connection) bind(ctx context.Context, c *Config, tlsConfig *tls.Config) error {
	stream := conn.socket
	encrypted := c.server.Scheme == ldaputil.SchemeLDAPS
	if encrypted {
		client := tls.Client(stream, tlsConfig)
		if err := client.HandshakeContext(ctx); err != nil {
			return fmt.Errorf("%w. If the certificate is not trusted, name its authority's file in ca", err)
		}
		stream = client
	}
	conn.ldap = ldap.NewConn(stream, encrypted)
	conn.ldap.Start()
	if !encrypted && !c.Insecure {
		if err := conn.ldap.StartTLS(tlsConfig); err != nil {
			return fmt.Errorf("StartTLS failed: %w. "+
				"Name the authority's file in ca, or set insecure: true to send everything unencrypted", err)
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

// withTimeout runs call with a deadline on the socket, and explains an error that the deadline caused.
func (conn *connection) withTimeout(timeout time.Duration, call func() error) error {
	deadline := time.Now().Add(timeout)
	if err := conn.socket.SetDeadline(deadline); err != nil {
		return err
	}
	err := call()
	if err != nil && !time.Now().Before(deadline) {
		return fmt.Errorf("no response within %s. If the server is only slow, raise request_timeout", timeout)
	}
	return cmp.Or(err, conn.socket.SetDeadline(time.Time{}))
}

// maxIdlePages is how many pages in a row may bring no new entry before a search fails.
const maxIdlePages = 100

// search returns all the matching entries, reading in pages if the query has a pageSize. It never returns a partial result.
func (conn *connection) search(s *search, attributes []string) ([]*ldap.Entry, error) {
	request := ldap.NewSearchRequest(s.BaseDN, s.scope, s.deref, 0, int(s.Timeout), false, s.Filter, attributes, nil)
	paging := ldap.NewControlPaging(uint32(s.PageSize))
	if s.PageSize > 0 {
		request.Controls = []ldap.Control{paging}
	}
	var entries []*ldap.Entry
	// A cookie may stay the same from page to page, so only a new entry shows progress.
	seen := map[string]bool{}
	idlePages := 0
	for idlePages < maxIdlePages {
		var page *ldap.SearchResult
		err := conn.withTimeout(max(conn.timeout, time.Duration(s.Timeout)*time.Second), func() (err error) {
			page, err = conn.ldap.Search(request)
			return err
		})
		if ldap.IsErrorWithCode(err, ldap.LDAPResultSizeLimitExceeded) {
			err = fmt.Errorf("%w. Set the query's pageSize, within the server's limit", err)
		}
		if err != nil {
			return nil, fmt.Errorf("LDAP search with base='%s' and filter='%s' failed: %w", s.BaseDN, s.Filter, err)
		}
		idlePages++
		for _, entry := range page.Entries {
			if !seen[entry.DN] {
				entries = append(entries, entry)
				seen[entry.DN] = true
				idlePages = 0
			}
		}
		next, paged := ldap.FindControl(page.Controls, ldap.ControlTypePaging).(*ldap.ControlPaging)
		if !paged || len(next.Cookie) == 0 || s.PageSize == 0 {
			return entries, nil
		}
		paging.SetCookie(next.Cookie)
	}
	return nil, fmt.Errorf("LDAP search with base='%s' and filter='%s' failed: "+
		"%d pages in a row had no new entry. Set the query's pageSize to 0", s.BaseDN, s.Filter, maxIdlePages)
}
