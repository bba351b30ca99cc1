package module

import (
	"cmp"
	"errors"
	"math"
	"os"
	"strings"
	"time"

	"kubeplay/internal/cluster"
	"kubeplay/internal/redact"
)

// clusterOptions are those of the doc fragment kubeplay.core.cluster.
type clusterOptions struct {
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
	ProxyHeaders      proxyHeaders `option:"proxy_headers"`
	RequestTimeout    int64        `option:"request_timeout"    env:"K8S_AUTH_REQUEST_TIMEOUT"`
	Strict            bool         `option:"strict"             env:"KUBEPLAY_STRICT"`
	Username          string       `option:"username"           env:"K8S_AUTH_USERNAME"`
	ValidateCerts     *bool        `option:"validate_certs"     env:"K8S_AUTH_VALIDATE_CERTS K8S_AUTH_VERIFY_SSL"`
}

type proxyHeaders struct {
	BasicAuth      string `option:"basic_auth"       secret:"true"`
	ProxyBasicAuth string `option:"proxy_basic_auth" secret:"true"`
	UserAgent      string `option:"user_agent"`
}

var errNoTimeLimit = errors.New("request_timeout must be at least 1 second: no request may wait without a limit")

func (o clusterOptions) access(mask *redact.Mask) (cluster.Options, error) {
	if o.RequestTimeout < 1 {
		return cluster.Options{}, errNoTimeLimit
	}
	header := func(given, name string) string { return cmp.Or(given, os.Getenv("K8S_AUTH_PROXY_HEADERS_"+name)) }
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
		ProxyBasicAuth:  header(o.ProxyHeaders.ProxyBasicAuth, "PROXY_BASIC_AUTH"),
		BasicAuth:       header(o.ProxyHeaders.BasicAuth, "BASIC_AUTH"),
		ProxyUserAgent:  header(o.ProxyHeaders.UserAgent, "USER_AGENT"),
		ImpersonateUser: o.ImpersonateUser,
		ValidateCerts:   o.ValidateCerts,
		PersistConfig:   o.PersistConfig,
		RequestTimeout:  seconds(o.RequestTimeout),
	}
	for _, group := range o.ImpersonateGroups {
		group = strings.TrimSpace(group)
		if group != "" {
			access.ImpersonateGroups = append(access.ImpersonateGroups, group)
		}
	}
	return access, setKubeconfig(&access, o.Kubeconfig, mask)
}

// seconds converts an option's value, which may be too large for a Duration.
func seconds(count int64) time.Duration {
	return time.Duration(min(count, math.MaxInt32)) * time.Second
}
