// Package credential fetches, caches and renews the credentials for a cluster: token files, OIDC tokens and exec plugins.
package credential

import (
	"context"
	"crypto/tls"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"kubeplay/internal/base/flight"
	"kubeplay/internal/base/notice"
)

// DefaultLifetime is how long a credential with no expiry is cached.
const DefaultLifetime = time.Minute

// Credential is a bearer token, a client certificate, or both. It is never altered once made.
type Credential struct {
	Token       string
	Certificate *tls.Certificate
	// Secrets are the other values that must not be shown, such as the certificate's key.
	Secrets []string
	// Expiry is zero if none is known.
	Expiry time.Time
}

// Fetch gets a new credential, and takes no longer than timeout. rejected is true if the last one got a 401.
type Fetch func(ctx context.Context, timeout time.Duration, rejected bool) (*Credential, error)

// Cache holds a credential until it expires or is rejected. Concurrent callers share one fetch.
type Cache struct {
	fetch Fetch
	// mayPrompt is set if the fetch may ask the user to log in.
	mayPrompt bool
	entry     atomic.Pointer[cacheEntry]
	flights   flight.Group[*Credential]
}

type cacheEntry struct {
	credential *Credential
	until      time.Time
}

// NewCache returns an empty cache.
func NewCache(fetch Fetch) *Cache {
	return &Cache{fetch: fetch}
}

// NewPluginCache returns an empty cache for a credential plugin.
func NewPluginCache(plugin *Plugin) *Cache {
	return &Cache{fetch: plugin.Fetch, mayPrompt: true}
}

// Get returns the cached credential, or fetches a new one if there is none or it has expired. rejected, if not nil, is a
// credential that has just got a 401. It is replaced even if it has not expired.
func (c *Cache) Get(ctx context.Context, timeout time.Duration, rejected *Credential) (*Credential, error) {
	if cached := c.usable(rejected); cached != nil {
		return cached, nil
	}
	// The extra seconds let a fetch that times out return its own, more specific error.
	ctx, cancel := context.WithTimeoutCause(ctx, timeout+2*time.Second,
		fmt.Errorf("no credential within %s (request_timeout): log in first, or raise the limit", timeout))
	defer cancel()
	// A task must not wait for a fetch whose prompt nobody sees, such as one that a port-forward has started.
	key := ""
	if c.mayPrompt && !notice.CanPrompt(ctx) {
		key = "unattended"
	}
	return c.flights.Do(ctx, key, func(ctx context.Context) (*Credential, error) {
		if cached := c.usable(rejected); cached != nil {
			return cached, nil
		}
		c.entry.Store(nil)
		fresh, err := c.fetch(ctx, timeout, rejected != nil)
		if err != nil {
			return nil, err
		}
		until := fresh.Expiry
		if until.IsZero() {
			// Round(0) drops the monotonic clock reading, so that the credential also ages while the machine sleeps.
			until = time.Now().Round(0).Add(DefaultLifetime)
		}
		c.entry.Store(&cacheEntry{credential: fresh, until: until})
		return fresh, nil
	})
}

// usable returns the cached credential, or nil if there is none, it has expired, or it is the rejected one.
func (c *Cache) usable(rejected *Credential) *Credential {
	if entry := c.entry.Load(); entry != nil && entry.credential != rejected && time.Now().Before(entry.until) {
		return entry.credential
	}
	return nil
}

// TokenFile returns a Fetch that reads a bearer token from a file, which another process may rotate.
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
