package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	"kubeplay/internal/cluster/credential"
	"kubeplay/internal/cluster/transport"
)

const (
	maxLinks       = 128
	maxKubeconfigs = 32
)

// Pool caches what is slow to get, for all tasks: connections, credentials and the discovery of built-in kinds.
type Pool struct {
	links       *lruCache[*link]
	logins      *lruCache[*login]
	limiters    *lruCache[*transport.Limiter]
	kubeconfigs *lruCache[*api.Config]
	// serviceAccount is the directory in which a pod finds its token.
	serviceAccount string
}

// link holds the connections to a server, and its built-in kinds, which do not change while it runs.
type link struct {
	*transport.Link
	builtIn documentCache
	// resolved holds the Resource that each kindName last stood for, and groups is the last list of API groups. Both may be out of
	// date, so they only say which requests to send early.
	resolved sync.Map
	groups   atomic.Pointer[discoveryDocument]
}

// login is a renewable credential. It is cached separately from links, so that a task with another proxy or CA needs no new
// login.
type login struct {
	cache *credential.Cache
	oidc  *credential.Session
}

// init discards client-go's log. klog's logger can be set safely only before any request runs.
func init() { klog.SetLogger(logr.Discard()) }

// NewPool returns an empty pool.
func NewPool() *Pool {
	return &Pool{
		links:          newLRUCache(maxLinks, (*link).CloseIdle),
		logins:         newLRUCache[*login](maxLinks, nil),
		kubeconfigs:    newLRUCache[*api.Config](maxKubeconfigs, nil),
		limiters:       newLRUCache[*transport.Limiter](maxLinks, nil),
		serviceAccount: "/var/run/secrets/kubernetes.io/serviceaccount",
	}
}

// Connect resolves the options afresh and returns one task's client. It sends nothing to the cluster,
// but it does get the credential, so that a failing plugin is reported before any work begins.
func (p *Pool) Connect(ctx context.Context, o Options) (*Client, error) {
	if o.RequestTimeout < 0 {
		return nil, fmt.Errorf("request_timeout must be above zero, not %s", o.RequestTimeout)
	}
	chosen, err := p.chooseTarget(ctx, &o)
	if err != nil {
		return nil, err
	}
	if o.NoNamespace {
		chosen.namespace = ""
	}
	if err := chosen.useServer(&o); err != nil {
		return nil, err
	}
	server, err := newEndpoint(&o, chosen.cluster)
	if err != nil {
		return nil, err
	}
	id, err := newIdentity(ctx, &o, chosen, server)
	if err != nil {
		return nil, err
	}
	c, err := p.newClient(&o, chosen, server, id)
	if err != nil {
		return nil, err
	}
	c.traceTarget(ctx)
	if _, err := c.credential(ctx, nil); err != nil {
		return nil, err
	}
	return c, nil
}

// newClient builds a client that shares the pool's limiter, connections and login with other clients of the same settings.
// It adds to the pool those that do not exist yet.
func (p *Pool) newClient(o *Options, chosen target, server transport.Endpoint, id identity) (*Client, error) {
	as, err := impersonation(o, chosen.user)
	if err != nil {
		return nil, err
	}
	c := &Client{
		identity:  id,
		namespace: chosen.namespace,
		origin:    chosen.origin,
		timeout:   cmp.Or(o.RequestTimeout, defaultRequestTimeout),
	}
	limiter, _ := cachedBySettings(p.limiters, server.Server, func() (*transport.Limiter, error) { return transport.NewLimiter(), nil })
	c.link, err = cachedBySettings(p.links, []any{server, id}, func() (*link, error) {
		shared, err := transport.NewLink(server, id.Cert, id.Key, limiter)
		return &link{Link: shared}, err
	})
	if err != nil {
		return nil, err
	}
	c.login, err = p.login(o, server, id)
	if err != nil {
		return nil, err
	}
	if id.OIDC != nil && o.PersistConfig != nil && *o.PersistConfig {
		c.saver = newTokenSaver(o, chosen, id.OIDC.Tokens)
	}
	c.addSecrets(append(id.secrets(), server.Proxy.Secrets()...)...)
	if err := c.configure(as); err != nil {
		return nil, err
	}
	return c, nil
}

// login returns the source of an identity's renewable credential, or nil if its credential is static.
func (p *Pool) login(o *Options, server transport.Endpoint, id identity) (*login, error) {
	switch {
	case id.TokenFile != "":
		return &login{cache: credential.NewCache(credential.TokenFile(id.TokenFile, o.readFile))}, nil
	case id.OIDC != nil:
		return cachedBySettings(p.logins, id.OIDC, func() (*login, error) {
			session := credential.NewSession(*id.OIDC)
			return &login{cache: credential.NewCache(session.Fetch), oidc: session}, nil
		})
	case id.Plugin != nil:
		build := func() (*login, error) { return &login{cache: credential.NewPluginCache(id.Plugin)}, nil }
		if o.NoCredentialCache {
			return build()
		}
		return cachedBySettings(p.logins, []any{server.Server, id.Plugin}, build)
	}
	return nil, nil
}

// cachedBySettings returns the value that is cached under the JSON of settings, and builds it if there is none.
func cachedBySettings[T any](cache *lruCache[T], settings any, build func() (T, error)) (T, error) {
	data, err := json.Marshal(settings)
	if err != nil {
		var none T
		return none, fmt.Errorf("cannot use the connection's settings: %w", err)
	}
	return cache.getOrBuild(digest(data), build)
}
