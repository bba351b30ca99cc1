package options

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"kubeplay/internal/base/file"
	"kubeplay/internal/cluster"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
)

// Cluster holds the options of the doc fragment kubeplay.core.cluster. A module that embeds it must also use ClusterRules.
type Cluster struct {
	APIKey            string       `option:"api_key"            env:"K8S_AUTH_API_KEY"                        secret:"true"`
	CACert            string       `option:"ca_cert"            env:"K8S_AUTH_CA_CERT K8S_AUTH_SSL_CA_CERT"`
	ClientCert        string       `option:"client_cert"        env:"K8S_AUTH_CLIENT_CERT K8S_AUTH_CERT_FILE"`
	ClientKey         string       `option:"client_key"         env:"K8S_AUTH_CLIENT_KEY K8S_AUTH_KEY_FILE"`
	Context           string       `option:"context"            env:"K8S_AUTH_CONTEXT"`
	Host              string       `option:"host"               env:"K8S_AUTH_HOST"`
	ImpersonateGroups []string     `option:"impersonate_groups" env:"K8S_AUTH_IMPERSONATE_GROUPS"`
	ImpersonateUser   string       `option:"impersonate_user"   env:"K8S_AUTH_IMPERSONATE_USER"`
	Kubeconfig        any          `option:"kubeconfig"         env:"K8S_AUTH_KUBECONFIG"`
	NoProxy           string       `option:"no_proxy"           env:"K8S_AUTH_NO_PROXY"`
	Password          string       `option:"password"           env:"K8S_AUTH_PASSWORD"                       secret:"true"`
	PersistConfig     *bool        `option:"persist_config"     env:"K8S_AUTH_PERSIST_CONFIG"`
	Proxy             string       `option:"proxy"              env:"K8S_AUTH_PROXY"`
	ProxyHeaders      ProxyHeaders `option:"proxy_headers"`
	RequestTimeout    int64        `option:"request_timeout"    env:"K8S_AUTH_REQUEST_TIMEOUT"`
	Strict            bool         `option:"strict"             env:"KUBEPLAY_STRICT"`
	Username          string       `option:"username"           env:"K8S_AUTH_USERNAME"`
	ValidateCerts     *bool        `option:"validate_certs"     env:"K8S_AUTH_VALIDATE_CERTS K8S_AUTH_VERIFY_SSL"`
}

// ProxyHeaders holds the suboptions of proxy_headers.
type ProxyHeaders struct {
	BasicAuth      string `option:"basic_auth"       secret:"true"`
	ProxyBasicAuth string `option:"proxy_basic_auth" secret:"true"`
	UserAgent      string `option:"user_agent"`
}

// ErrNoRequestTimeout is the error for a request_timeout below 1.
var ErrNoRequestTimeout = errors.New("request_timeout must be at least 1 second: no request may wait without a limit")

// Connect returns a client for the cluster that the options name.
func (o Cluster) Connect(ctx context.Context, t *task.Task) (*cluster.Client, error) {
	access, err := o.Access(&t.Mask)
	if err != nil {
		return nil, err
	}
	// An empty namespace must not fall back to the context's, which would move the write there.
	access.NoNamespace = t.ArgIsEmpty("namespace") || t.ArgIsEmpty("namespace_target")
	return ConnectWithInventory(ctx, t, access, &t.Mask, "Could not create API client")
}

// Access converts the options to those of package cluster. It adds the secrets of an inline kubeconfig to the mask.
func (o Cluster) Access(mask *redact.Mask) (cluster.Options, error) {
	if o.RequestTimeout < 1 {
		return cluster.Options{}, ErrNoRequestTimeout
	}
	access := cluster.Options{
		Host:            o.Host,
		APIKey:          o.APIKey,
		Username:        o.Username,
		Password:        o.Password,
		Context:         o.Context,
		CACert:          o.CACert,
		ClientCert:      o.ClientCert,
		ClientKey:       o.ClientKey,
		Proxy:           o.Proxy,
		NoProxy:         o.NoProxy,
		ProxyBasicAuth:  cmp.Or(o.ProxyHeaders.ProxyBasicAuth, os.Getenv("K8S_AUTH_PROXY_HEADERS_PROXY_BASIC_AUTH")),
		BasicAuth:       cmp.Or(o.ProxyHeaders.BasicAuth, os.Getenv("K8S_AUTH_PROXY_HEADERS_BASIC_AUTH")),
		ProxyUserAgent:  cmp.Or(o.ProxyHeaders.UserAgent, os.Getenv("K8S_AUTH_PROXY_HEADERS_USER_AGENT")),
		ImpersonateUser: o.ImpersonateUser,
		ValidateCerts:   o.ValidateCerts,
		PersistConfig:   o.PersistConfig,
		RequestTimeout:  Seconds(o.RequestTimeout),
	}
	for _, group := range o.ImpersonateGroups {
		group = strings.TrimSpace(group)
		if group != "" {
			access.ImpersonateGroups = append(access.ImpersonateGroups, group)
		}
	}
	err := SetKubeconfig(&access, o.Kubeconfig, mask)
	return access, err
}

// SetKubeconfig stores the value of a `kubeconfig` option in access. The value is a path, several paths, or the configuration itself.
// In the last case, its secrets are added to the mask.
func SetKubeconfig(access *cluster.Options, kubeconfig any, mask *redact.Mask) error {
	var entries []any
	switch value := kubeconfig.(type) {
	case nil:
		return nil
	case map[string]any:
		access.KubeconfigInline = value
		mask.HideEverywhere(redact.KubeconfigSecrets(value["users"], "")...)
		return nil
	case []any:
		entries = value
	default:
		entries = []any{value}
	}
	for _, entry := range entries {
		paths, isText := entry.(string)
		// A kubeconfig's text is rejected here, because the error for a missing file would print it whole.
		if !isText || strings.Contains(paths, "\n") || strings.HasPrefix(paths, "{") {
			return errors.New("kubeconfig must be a path, a list of paths or a dict; to pass a kubeconfig's text, add the from_yaml filter")
		}
		for _, path := range filepath.SplitList(paths) {
			if path != "" {
				access.KubeconfigPaths = append(access.KubeconfigPaths, file.Expand(path))
			}
		}
	}
	return nil
}
