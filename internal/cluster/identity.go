package cluster

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster/credential"
	"kubeplay/internal/cluster/transport"
)

// identity is how a task authenticates: an optional client certificate, and at most one of a token, a token file, a password,
// a plugin and OIDC.
// Its fields are exported because its JSON is hashed to find the connections that tasks can share.
type identity struct {
	Cert, Key []byte

	Token, TokenFile   string
	Username, Password string
	Plugin             *credential.Plugin
	OIDC               *credential.OIDC

	// origin says where the credential comes from, for use in messages.
	origin     string
	fromAPIKey bool
}

// newIdentity picks the credential from the task's options and the target's user. The cases of its switch are in order of
// precedence.
func newIdentity(ctx context.Context, o *Options, chosen target, e transport.Endpoint) (identity, error) {
	user := chosen.user
	if o.ClientCert != "" {
		user.ClientCertificate = o.ClientCert
		user.ClientCertificateData = nil
	}
	if o.ClientKey != "" {
		user.ClientKey = o.ClientKey
		user.ClientKeyData = nil
	}
	id := identity{origin: "the credentials of the task"}
	if chosen.userName != "" {
		id.origin = fmt.Sprintf("the credentials of the kubeconfig's user %q", chosen.userName)
	}
	if err := id.readCertificate(o, user); err != nil {
		return identity{}, err
	}
	var err error
	switch {
	case o.APIKey != "":
		id.Token = strings.TrimSpace(o.APIKey)
		id.origin = "`api_key`"
		id.fromAPIKey = true
		if id.Token == "" {
			return identity{}, errors.New("`api_key` holds only white space")
		}
		if len(id.Cert) > 0 && o.ClientCert == "" {
			notice.Warn(ctx, "The kubeconfig's client certificate is sent along with `api_key`, "+
				"and a server that accepts it ignores the token. Set `host` too, to use `api_key` alone.")
		}
	case o.hasPassword() && (o.Host != "" || o.LikeKubectl):
		id.Username = o.Username
		id.Password = o.Password
		id.origin = "`username` and `password`"
	case user.TokenFile != "":
		id.TokenFile = user.TokenFile
		id.origin = "the token in " + user.TokenFile
	case user.Token != "":
		id.Token = strings.TrimSpace(user.Token)
	case user.Username != "" && user.Password != "":
		id.Username = user.Username
		id.Password = user.Password
	case user.AuthProvider != nil:
		id.OIDC, err = newOIDC(o, user)
	case len(id.Cert) > 0:
		// The certificate is enough, so no plugin is run.
	case user.Exec != nil:
		id.Plugin = newPlugin(user, chosen.cluster, e)
	case o.hasPassword():
		id.Username = o.Username
		id.Password = o.Password
		id.origin = "`username` and `password`"
	default:
		id.origin = "a request with no credentials"
		err = chosen.userMissing
	}
	if o.hasPassword() && id.Password != o.Password {
		notice.Warn(ctx, "`username` and `password` are not used: %s come first.", id.origin)
	}
	return id, err
}

// readCertificate loads the user's client certificate and key. One PEM file may hold both.
func (id *identity) readCertificate(o *Options, user api.AuthInfo) (err error) {
	id.Cert, err = o.dataOrFile("client certificate", user.ClientCertificateData, user.ClientCertificate)
	if err != nil {
		return err
	}
	id.Key, err = o.dataOrFile("client key", user.ClientKeyData, user.ClientKey)
	if err != nil {
		return err
	}
	switch {
	case len(id.Cert) == 0 && len(id.Key) > 0:
		return errors.New("a client key was given without its certificate: set `client_cert`")
	case len(id.Key) == 0 && strings.Contains(string(id.Cert), "PRIVATE KEY"):
		id.Key = id.Cert
	case len(id.Key) == 0 && len(id.Cert) > 0:
		return errors.New("a client certificate was given without its key: set `client_key`")
	}
	return nil
}

// newPlugin returns the user's credential plugin, which runs in the directory of its kubeconfig.
func newPlugin(user api.AuthInfo, cluster api.Cluster, e transport.Endpoint) *credential.Plugin {
	plugin := &credential.Plugin{Config: user.Exec}
	if user.LocationOfOrigin != "" {
		plugin.Dir = filepath.Dir(user.LocationOfOrigin)
	}
	if user.Exec.ProvideClusterInfo {
		plugin.Cluster = &authv1.Cluster{
			Server:                   e.Server,
			TLSServerName:            e.ServerName,
			InsecureSkipTLSVerify:    e.Insecure,
			CertificateAuthorityData: e.CA,
			ProxyURL:                 e.Proxy.URL,
			DisableCompression:       e.DisableCompression,
		}
		if extension, ok := cluster.Extensions["client.authentication.k8s.io/exec"].(*runtime.Unknown); ok {
			plugin.Cluster.Config.Raw = extension.Raw
		}
	}
	return plugin
}

// newOIDC reads the settings of the user's auth-provider, which must be oidc.
func newOIDC(o *Options, user api.AuthInfo) (*credential.OIDC, error) {
	if name := user.AuthProvider.Name; name != "oidc" {
		return nil, fmt.Errorf("the kubeconfig's auth-provider %q has been removed from Kubernetes: "+
			"use a credential plugin, such as gke-gcloud-auth-plugin or kubelogin", name)
	}
	config := user.AuthProvider.Config
	ca, err := base64.StdEncoding.DecodeString(config["idp-certificate-authority-data"])
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig's idp-certificate-authority-data is not base64: %w", err)
	}
	path := config["idp-certificate-authority"]
	if path != "" && !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(user.LocationOfOrigin), path)
	}
	ca, err = o.dataOrFile("OIDC issuer's CA certificate", ca, path)
	if err != nil {
		return nil, err
	}
	return &credential.OIDC{
		Issuer:       config["idp-issuer-url"],
		ClientID:     config["client-id"],
		ClientSecret: config["client-secret"],
		CA:           ca,
		Tokens:       credential.Tokens{ID: config["id-token"], Refresh: config["refresh-token"]},
	}, nil
}

// impersonation returns whom to impersonate. If the task names a user, none of the kubeconfig's impersonation settings apply.
func impersonation(o *Options, user api.AuthInfo) (rest.ImpersonationConfig, error) {
	as := rest.ImpersonationConfig{UserName: cmp.Or(o.ImpersonateUser, user.Impersonate)}
	if o.ImpersonateUser == "" {
		as.UID = user.ImpersonateUID
		as.Groups = user.ImpersonateGroups
		as.Extra = user.ImpersonateUserExtra
	}
	if len(o.ImpersonateGroups) > 0 {
		as.Groups = o.ImpersonateGroups
	}
	as.UID = cmp.Or(o.ImpersonateUID, as.UID)
	if as.UserName == "" && as.UID != "" {
		return as, errors.New("a UID can be impersonated only with a user")
	}
	if as.UserName == "" && len(as.Groups) > 0 {
		return as, errors.New("groups can be impersonated only with a user: set `impersonate_user`")
	}
	return as, nil
}

// secrets returns the values to mask in messages. Some may be empty.
func (id *identity) secrets() []string {
	secrets := []string{id.Token, id.Password, string(id.Key), base64.StdEncoding.EncodeToString(id.Key)}
	if id.Plugin != nil {
		secrets = append(secrets, id.Plugin.Secrets()...)
	}
	if id.OIDC != nil {
		secrets = append(secrets, id.OIDC.ClientSecret, id.OIDC.Tokens.ID, id.OIDC.Tokens.Refresh)
	}
	return secrets
}
