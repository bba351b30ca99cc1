// Package credential gets, keeps and renews what proves an identity to a cluster.
package credential

import (
	"context"
	"crypto/tls"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"kubeplay/internal/base/flight"
)

// DefaultLife is how long a credential that names no expiry is kept.
const DefaultLife = time.Minute

// Credential is a bearer token, a client certificate, or both. It is never altered once made.
type Credential struct {
	Token       string
	Certificate *tls.Certificate
	// Secrets are the other values that must not be shown, such as the certificate's key.
	Secrets []string
	// Expiry is zero if none is known.
	Expiry time.Time
}

// Fetch gets a new credential, taking no longer than limit. Rejected says that the server refused the last one.
type Fetch func(ctx context.Context, limit time.Duration, rejected bool) (*Credential, error)

// Cache keeps a credential while it is good. Concurrent callers share one fetch.
type Cache struct {
	fetch   Fetch
	kept    atomic.Pointer[kept]
	flights flight.Group[*Credential]
}

type kept struct {
	credential *Credential
	until      time.Time
}

// NewCache returns an empty cache.
func NewCache(fetch Fetch) *Cache {
	return &Cache{fetch: fetch}
}

// Get returns a good credential. Rejected, if not nil, is one that the server has just refused.
func (c *Cache) Get(ctx context.Context, limit time.Duration, rejected *Credential) (*Credential, error) {
	if good := c.good(rejected); good != nil {
		return good, nil
	}
	// A fetch that reaches its own limit has more to say, so it gets a moment to say it.
	ctx, cancel := context.WithTimeoutCause(ctx, limit+2*time.Second,
		fmt.Errorf("no credential within %s (request_timeout): log in first, or raise the limit", limit))
	defer cancel()
	return c.flights.Do(ctx, "", func(ctx context.Context) (*Credential, error) {
		if good := c.good(rejected); good != nil {
			return good, nil
		}
		c.kept.Store(nil)
		fresh, err := c.fetch(ctx, limit, rejected != nil)
		if err != nil {
			return nil, err
		}
		until := fresh.Expiry
		if until.IsZero() {
			// Without its monotonic reading, the time also passes while the machine sleeps.
			until = time.Now().Round(0).Add(DefaultLife)
		}
		c.kept.Store(&kept{fresh, until})
		return fresh, nil
	})
}

func (c *Cache) good(rejected *Credential) *Credential {
	if k := c.kept.Load(); k != nil && k.credential != rejected && time.Now().Before(k.until) {
		return k.credential
	}
	return nil
}

// TokenFile reads a bearer token from a file that something else rotates.
func TokenFile(path string, read func(string) ([]byte, error)) Fetch {
	return func(context.Context, time.Duration, bool) (*Credential, error) {
		data, err := read(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the token file: %w", err)
		}
		token := strings.TrimSpace(string(data))
		if token == "" {
			return nil, fmt.Errorf("the token file %s is empty", path)
		}
		return &Credential{Token: token}, nil
	}
}
