package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/shell"
	"kubeplay/internal/cluster"
	"kubeplay/internal/pod/host"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

// connectionOptions holds the options of the doc fragment kubeplay.core.connection, without the plugin's name as their prefix.
type connectionOptions struct {
	Pod           string        `json:"pod"`
	Container     string        `json:"container"`
	Namespace     string        `json:"namespace"`
	ExtraArgs     string        `json:"extra_args"`
	Kubeconfig    ansible.Value `json:"kubeconfig"`
	Context       string        `json:"context"`
	Host          string        `json:"host"`
	Token         string        `json:"token"`
	Username      string        `json:"username"`
	Password      string        `json:"password"`
	ClientCert    string        `json:"client_cert"`
	ClientKey     string        `json:"client_key"`
	CACert        string        `json:"ca_cert"`
	ValidateCerts string        `json:"validate_certs"`
	DebugImage    string        `json:"debug_image"`
	// Spelling is the prefix of the connection's option names, such as kubectl or oc.
	Spelling string `json:"spelling"`
	// CheckMode is set if the task that uses the connection runs in check mode.
	CheckMode bool `json:"check_mode"`
	// LaterStep is set if the task's previous call had the same options, and so the same pod.
	LaterStep bool `json:"later_step"`
	// StreamLifetime is in seconds.
	StreamLifetime int64 `json:"stream_lifetime"`
}

// recentPods saves most commands from waiting for a read of their pod.
var recentPods = host.RecentPods{MaxAge: time.Second, MaxAgeToVerify: 500 * time.Millisecond}

// inContainer connects, chooses the container as kubectl exec would, and calls work with it.
func (o connectionOptions) inContainer(ctx context.Context, t *task.Task, work host.Work) error {
	access, namespace, err := o.clusterAccess(ctx, &t.Mask)
	if err != nil {
		return err
	}
	client, err := t.Connect(ctx, access)
	if err != nil {
		return err
	}
	// kubectl exec also takes a pod as pod/NAME.
	name := strings.TrimPrefix(strings.TrimPrefix(o.Pod, "pod/"), "pods/")
	address := host.Address{Namespace: cmp.Or(namespace, client.Namespace(), "default"), Pod: name, Container: o.Container}
	return recentPods.Use(ctx, client, address, o.reuse(), work)
}

// reuse returns what this step may do with a pod that was read a moment ago.
func (o connectionOptions) reuse() host.Reuse {
	switch {
	case o.DebugImage != "": // The previous step may have added a container to the pod.
		return host.Ignore
	case o.LaterStep:
		return host.Trust
	}
	return host.Verify
}

// clusterAccess returns the cluster options and the namespace, with the kubectl flags in extra_args applied on top.
// It adds the credentials to mask, to be hidden in messages.
func (o connectionOptions) clusterAccess(ctx context.Context, mask *redact.Mask) (cluster.Options, string, error) {
	access := cluster.Options{
		Host:        o.Host,
		APIKey:      o.Token,
		Username:    o.Username,
		Password:    o.Password,
		Context:     o.Context,
		CACert:      o.CACert,
		ClientCert:  o.ClientCert,
		ClientKey:   o.ClientKey,
		LikeKubectl: true,
	}
	if validate, ok := ansible.ParseBool(o.ValidateCerts); ok {
		access.ValidateCerts = &validate
	} else if strings.TrimSpace(o.ValidateCerts) != "" {
		return access, "", fmt.Errorf("validate_certs must be true or false, not %q", o.ValidateCerts)
	}
	// The kubeconfig's secrets are hidden in messages only, because the result holds a command's encoded output, which must arrive whole.
	if err := options.SetKubeconfig(&access, o.Kubeconfig.Any, &redact.Mask{}); err != nil {
		return access, "", err
	}
	mask.HideInMessages(redact.KubeconfigSecrets(access.KubeconfigInline["users"], "")...)

	words, err := shell.Split(o.ExtraArgs)
	if err != nil {
		return access, "", errors.New("extra_args cannot be split into words: close each quote")
	}
	namespace := o.Namespace
	if err := host.ApplyKubectlFlags(ctx, words, &access, &namespace); err != nil {
		return access, "", fmt.Errorf("extra_args cannot be used: %w", err)
	}
	mask.HideInMessages(o.Token, o.Password, access.APIKey, access.Password)
	return access, namespace, nil
}
