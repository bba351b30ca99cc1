package module

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/shell"
	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/host"
	"kubeplay/internal/redact"
)

// connectionOptions are those of the doc fragment kubeplay.core.connection, without the plugin's name before them.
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
}

// find reaches the container as kubectl would. The pod is nil if the role may not read it.
func (o connectionOptions) find(ctx context.Context, t *task) (pod.Container, *corev1.Pod, error) {
	access, namespace, err := o.access(ctx, &t.mask)
	if err != nil {
		return pod.Container{}, nil, err
	}
	client, err := t.connectWith(ctx, access)
	if err != nil {
		return pod.Container{}, nil, err
	}
	// kubectl exec also takes a pod as pod/NAME.
	name := strings.TrimPrefix(strings.TrimPrefix(o.Pod, "pod/"), "pods/")
	return pod.Find(ctx, client, cmp.Or(namespace, client.Namespace(), "default"), name, o.Container, pod.DefaultContainer)
}

func (o connectionOptions) access(ctx context.Context, mask *redact.Mask) (access cluster.Options, namespace string, err error) {
	access = cluster.Options{
		Host: o.Host, APIKey: o.Token, Username: o.Username, Password: o.Password, Context: o.Context,
		CACert: o.CACert, ClientCert: o.ClientCert, ClientKey: o.ClientKey, LikeKubectl: true,
	}
	if validate, ok := ansible.ParseBool(o.ValidateCerts); ok {
		access.ValidateCerts = &validate
	} else if strings.TrimSpace(o.ValidateCerts) != "" {
		return access, "", fmt.Errorf("validate_certs must be true or false, not %q", o.ValidateCerts)
	}
	// Secrets are hidden in messages only: a command's output is encoded, and must arrive whole.
	if err := setKubeconfig(&access, o.Kubeconfig.Any, &redact.Mask{}); err != nil {
		return access, "", err
	}
	mask.HideInMessages(redact.KubeconfigSecrets(access.KubeconfigInline["users"], "")...)

	words, err := shell.Split(o.ExtraArgs)
	if err != nil {
		return access, "", errors.New("extra_args cannot be split into words: close each quote")
	}
	namespace = o.Namespace
	if err := host.ApplyKubectlFlags(ctx, words, &access, &namespace); err != nil {
		return access, "", fmt.Errorf("extra_args cannot be used: %w", err)
	}
	mask.HideInMessages(o.Token, o.Password, access.APIKey, access.Password)
	return access, namespace, nil
}
