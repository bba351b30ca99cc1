package module

import (
	"context"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/cluster/token"
)

type k8sTokenOptions struct {
	clusterOptions

	Audiences         []string `option:"audiences"`
	ExpirationSeconds int64    `option:"expiration_seconds"`
	Name              string   `option:"name"`
	Namespace         string   `option:"namespace"`
}

func init() { register("k8s_token", ansible.Rules{}, runK8sToken) }

func runK8sToken(ctx context.Context, t *task, o *k8sTokenOptions) (ansible.Result, error) {
	request := token.Request{Namespace: o.Namespace, Name: o.Name, Audiences: o.Audiences, Seconds: o.ExpirationSeconds}
	if err := request.Validate(); err != nil {
		return nil, err
	}
	client, err := t.connect(ctx, o.clusterOptions)
	if err != nil {
		return nil, err
	}
	if t.CheckMode {
		return ansible.Result{"skipped": true, "msg": "Check mode makes no token. If later tasks need one, set check_mode: false on this task."}, nil
	}
	issued, expires, err := request.Issue(ctx, client)
	if err != nil {
		return nil, err
	}
	t.mask.Exempt(issued)
	return ansible.Result{"token": issued, "expires": expires.UTC().Format(time.RFC3339)}, nil
}
