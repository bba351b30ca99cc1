package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"kubeplay/internal/cluster/credential"
	"kubeplay/internal/cluster/transport"
)

// Inspection takes the steps of Connect one at a time, so that each can be reported. It writes nothing.
type Inspection struct {
	pool    *Pool
	options Options
	chosen  target
	server  transport.Endpoint
}

// CredentialInfo describes a credential without showing it.
type CredentialInfo struct {
	// Kind is none, certificate, token, password, oidc or plugin.
	Kind string
	// Source says where it comes from.
	Source string
	// Refreshable says that a task would renew it with a refresh token.
	Refreshable bool
}

// Contexts returns the kubeconfig files that the options lead to, and the contexts in them.
func (p *Pool) Contexts(o Options) (files, contexts []string, err error) {
	config, err := p.loadKubeconfig(&o)
	if err != nil {
		return nil, nil, err
	}
	if config.lacksFiles(&o) {
		return nil, nil, noKubeconfigError(config, true)
	}
	return config.found, slices.Sorted(maps.Keys(config.Contexts)), nil
}

// Inspect starts an Inspection by choosing the kubeconfig and the context.
func (p *Pool) Inspect(ctx context.Context, o Options) (*Inspection, error) {
	chosen, err := p.chooseTarget(ctx, &o)
	if err != nil {
		return nil, err
	}
	if err := chosen.useServer(&o); err != nil {
		return nil, err
	}
	return &Inspection{pool: p, options: o, chosen: chosen}, nil
}

// Origin returns where the settings came from.
func (i *Inspection) Origin() Origin { return i.chosen.origin }

// Namespace returns the context's or the service account's namespace, or "".
func (i *Inspection) Namespace() string { return i.chosen.namespace }

// Server returns the server's URL, if it has a valid one, and whether its certificate is verified.
func (i *Inspection) Server() (address string, verified bool, err error) {
	parsed, err := serverURL(i.chosen.cluster.Server)
	if err != nil {
		return "", false, err
	}
	i.server, err = newEndpoint(&i.options, i.chosen.cluster)
	return parsed.String(), !i.server.Insecure && parsed.Scheme == "https", err
}

// Anonymous returns a client that sends no credential. Server must have succeeded.
func (i *Inspection) Anonymous() (*Client, error) {
	return i.pool.newClient(&Options{RequestTimeout: i.options.RequestTimeout}, target{}, i.server, identity{})
}

// Client returns the client that a task would get, before it has fetched a credential. Server must have succeeded.
// The client never refreshes an OIDC token. The issuer may accept a refresh token only once, and its replacement would not be
// saved.
func (i *Inspection) Client(ctx context.Context) (*Client, CredentialInfo, error) {
	id, err := newIdentity(ctx, &i.options, i.chosen, i.server)
	if err != nil {
		return nil, CredentialInfo{}, err
	}
	info := id.info()
	secrets := id.secrets()
	if id.OIDC != nil {
		id.Token = id.OIDC.Tokens.ID
		id.OIDC = nil
	}
	client, err := i.pool.newClient(&i.options, i.chosen, i.server, id)
	if err != nil {
		return nil, info, err
	}
	client.addSecrets(secrets...)
	return client, info, nil
}

// info describes the identity without revealing any secret.
func (id *identity) info() CredentialInfo {
	info := CredentialInfo{Kind: "none", Source: id.origin}
	switch {
	case id.Plugin != nil:
		info.Kind = "plugin"
		info.Source = "the credential plugin `" + id.Plugin.Config.Command + "`"
	case id.OIDC != nil:
		info.Kind = "oidc"
		info.Refreshable = id.OIDC.Tokens.Refresh != ""
	case len(id.Cert) > 0:
		info.Kind = "certificate"
	case id.Token != "" || id.TokenFile != "":
		info.Kind = "token"
	case id.Password != "":
		info.Kind = "password"
	}
	return info
}

// LogIn gets the credential, and returns its expiry, which is zero if none is known.
func (c *Client) LogIn(ctx context.Context) (time.Time, error) {
	current, err := c.credential(ctx, nil)
	if err != nil {
		return time.Time{}, err
	}
	if current.Certificate != nil && current.Certificate.Leaf != nil {
		return current.Certificate.Leaf.NotAfter, nil
	}
	if certificate := parseCertificate(c.identity.Cert); certificate != nil {
		return certificate.NotAfter, nil
	}
	return cmp.Or(credential.TokenExpiry(current.Token), current.Expiry), nil
}
