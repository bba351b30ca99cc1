package k8s

import (
	"context"
	"slices"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/cluster/token"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var k8sTokenModule = task.NewModule("k8s_token", ansible.Rules{
	Empty: slices.Concat(options.ClusterRules, k8sTokenEmptyRules),
}, runK8sToken)

var k8sTokenEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"audiences"},
		Effect:  "makes a token that the API server accepts",
		Outcome: ansible.FailIfStrict,
	},
}

type k8sTokenOptions struct {
	options.Cluster

	Audiences         []string `option:"audiences"`
	ExpirationSeconds int64    `option:"expiration_seconds"`
	Name              string   `option:"name"`
	Namespace         string   `option:"namespace"`
}

// runK8sToken requests a token for a service account. The token is exempt from masking, since it is the task's result.
func runK8sToken(ctx context.Context, t *task.Task, o *k8sTokenOptions) (ansible.Result, error) {
	request := token.Request{Namespace: o.Namespace, Name: o.Name, Audiences: o.Audiences, Seconds: o.ExpirationSeconds}
	if err := request.Validate(); err != nil {
		return nil, err
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	if t.CheckMode {
		return ansible.Result{
			"skipped": true,
			"msg":     "Check mode makes no token. If later tasks need one, set check_mode: false on this task.",
		}, nil
	}
	issued, expires, err := request.Issue(ctx, client)
	if err != nil {
		return nil, err
	}
	t.Mask.Exempt(issued)
	return ansible.Result{"token": issued, "expires": expires.UTC().Format(time.RFC3339)}, nil
}
