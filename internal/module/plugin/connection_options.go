package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/shell"
	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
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
	// LaterStep is set if the task has used the connection before.
	LaterStep bool `json:"later_step"`
	// StreamLifetime is in seconds.
	StreamLifetime int64 `json:"stream_lifetime"`
}

// recentPods saves the later steps of a task from reading its pod again.
var recentPods = host.RecentPods{MaxAge: time.Second}

// find connects and chooses the container as kubectl exec would. The pod is nil if the user has no permission to read it.
func (o connectionOptions) find(ctx context.Context, t *task.Task) (pod.Container, *corev1.Pod, error) {
	access, namespace, err := o.clusterAccess(ctx, &t.Mask)
	if err != nil {
		return pod.Container{}, nil, err
	}
	client, err := t.Connect(ctx, access)
	if err != nil {
		return pod.Container{}, nil, err
	}
	// kubectl exec also takes a pod as pod/NAME.
	name := strings.TrimPrefix(strings.TrimPrefix(o.Pod, "pod/"), "pods/")
	address := host.Address{Namespace: cmp.Or(namespace, client.Namespace(), "default"), Pod: name, Container: o.Container}
	// With a debug image, the task's previous step may have added a container to the pod.
	return recentPods.Find(ctx, client, address, o.LaterStep && o.DebugImage == "")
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
