package openshift

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/openshift/oauth"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

// The two modules are one under two names.
var (
	openShiftAuthModule = task.NewModule("openshift_auth", authRules, runOpenShiftAuth)
	k8sAuthModule       = task.NewModule("k8s_auth", authRules, runOpenShiftAuth)
)

var authRules = ansible.Rules{
	RequiredIf: []ansible.RequiredIf{
		{Option: "state", Is: "present", Needs: []string{"username", "password"}},
		{Option: "state", Is: "absent", Needs: []string{"api_key"}},
	},
}

type openShiftAuthOptions struct {
	APIKey         string  `option:"api_key"         secret:"true"`
	CACert         *string `option:"ca_cert"`
	Host           string  `option:"host"`
	Password       string  `option:"password"        secret:"true"`
	RequestTimeout int64   `option:"request_timeout" env:"K8S_AUTH_REQUEST_TIMEOUT"`
	State          string  `option:"state"`
	Username       *string `option:"username"`
	ValidateCerts  bool    `option:"validate_certs"`
}

// runOpenShiftAuth logs in to OpenShift's OAuth server and returns a token. With state: absent, it revokes one.
func runOpenShiftAuth(ctx context.Context, t *task.Task, o *openShiftAuthOptions) (ansible.Result, error) {
	switch {
	case o.RequestTimeout < 1:
		return nil, options.ErrNoRequestTimeout
	case o.State == "present" && (*o.Username == "" || o.Password == "" || strings.Contains(*o.Username, ":")):
		return nil, errors.New("username and password must not be empty, and username cannot hold a colon")
	}
	connect := func(ctx context.Context, host, token string) (*cluster.Client, error) {
		access := cluster.Options{
			Host:           host,
			APIKey:         token,
			NoKubeconfig:   true,
			ValidateCerts:  &o.ValidateCerts,
			RequestTimeout: options.Seconds(o.RequestTimeout),
		}
		if o.CACert != nil {
			access.CACert = *o.CACert
		}
		return t.Connect(ctx, access)
	}
	server, err := oauth.Discover(ctx, connect, o.Host)
	if err != nil {
		return nil, err
	}
	if o.State == "absent" {
		revoked, err := server.Revoke(ctx, o.APIKey, t.CheckMode)
		if err != nil {
			return nil, err
		}
		if !revoked {
			notice.Warn(ctx, "%s does not know the token: it has expired, was revoked, or is another cluster's.", o.Host)
		}
		return ansible.Result{"changed": revoked, "openshift_auth": map[string]any{}, "k8s_auth": map[string]any{}}, nil
	}
	result, err := o.logIn(ctx, t, server)
	if rejected, ok := errors.AsType[*oauth.RejectedError](err); ok {
		result = ansible.Result{
			"req_method":      http.MethodGet,
			"req_url":         rejected.Address,
			"req_status_code": rejected.Code,
			"req_reason":      http.StatusText(rejected.Code),
		}
	}
	return result, err
}

// logIn exchanges the username and password for a token. In check mode it stops before it sends them.
// The token, host and CA path are exempt from masking, because later tasks pass them on.
func (o *openShiftAuthOptions) logIn(ctx context.Context, t *task.Task, server *oauth.Server) (ansible.Result, error) {
	challenge, err := server.Challenge(ctx)
	if err != nil {
		return nil, err
	}
	if t.CheckMode {
		return ansible.Result{
			"skipped": true,
			"msg":     "Check mode makes no token. If later tasks need one, set check_mode: false on the login and the logout.",
		}, nil
	}
	token, err := challenge.Respond(ctx, *o.Username, o.Password)
	if err != nil {
		return nil, err
	}
	t.Mask.Exempt(token, o.Host)
	if o.CACert != nil {
		t.Mask.Exempt(*o.CACert)
	}
	login := map[string]any{
		"api_key":        token,
		"host":           o.Host,
		"username":       o.Username,
		"ca_cert":        o.CACert,
		"validate_certs": o.ValidateCerts,
	}
	return ansible.Result{"openshift_auth": login, "k8s_auth": login}, nil
}
