package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/tools/clientcmd/api"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster/transport"
)

// invalidKubeconfig leads messages that playbooks match.
const invalidKubeconfig = "Invalid kube-config file"

// Origin is the context that a client took, and the kubeconfigs that it was merged from. It is empty if none was used.
type Origin struct {
	Context     string
	Kubeconfigs []string
}

// choice is the cluster and user that a task starts from, before its own options are laid over them.
type choice struct {
	cluster             api.Cluster
	user                api.AuthInfo
	userName, namespace string
	origin              Origin
	// userMissing is an error only if the task brings no credential of its own.
	userMissing error
}

func (p *Pool) choose(ctx context.Context, o *Options) (choice, error) {
	explicit := o.namesKubeconfig() || o.Context != "" || o.ClusterName != "" || o.UserName != ""
	if o.NoKubeconfig || o.selfContained() && (!o.LikeKubectl || !explicit) {
		return choice{}, nil
	}
	pod, inPod := p.inCluster()
	config, err := p.loadKubeconfig(o)
	isNamed := o.Host != "" || o.namesKubeconfig() && o.Context != ""
	if err == nil && o.Ambiguity != "" && !isNamed && len(config.Clusters) > 1 {
		return choice{}, fmt.Errorf("%s, and %s has more than one cluster (%s), so the task may not reach the one that you mean. "+
			"Give it a value, or leave it out with omit", o.Ambiguity, config.source(), names(config.Clusters))
	}
	if inPod && !explicit {
		hasContext := err == nil && config.firstCurrent != ""
		if !o.LikeKubectl || (err == nil && !hasContext) {
			if hasContext {
				notice.Warn(ctx, "Using this pod's own cluster and service account, where kubectl would use context %q of %s. "+
					"Set `kubeconfig` or `context` to use that.", config.firstCurrent, config.source())
			}
			return pod, nil
		}
	}
	if err != nil {
		return choice{}, err
	}
	if o.Host != "" && !explicit && config.firstCurrent == "" {
		return choice{}, nil
	}
	if config.lacksFiles(o) {
		return choice{}, noKubeconfig(config, explicit)
	}
	return config.choose(contextName(ctx, o, config), o)
}

func (k *kubeconfig) lacksFiles(o *Options) bool {
	return len(k.found) == 0 || (len(o.KubeconfigPaths) > 0 && len(k.missing) > 0 && !o.LikeKubectl)
}

func contextName(ctx context.Context, o *Options, config *kubeconfig) string {
	if o.Context != "" || o.LikeKubectl {
		return cmp.Or(o.Context, config.firstCurrent)
	}
	if config.firstCurrent != config.lastCurrent {
		notice.Warn(ctx, "Using context %q, the current one of the last kubeconfig file, where kubectl would use the first file's, %q. "+
			"Set `context` to choose.", config.lastCurrent, config.firstCurrent)
	}
	return config.lastCurrent
}

// server returns the address to use. In the incumbent's k8s modules, `host` with no credential beside it replaces the
// kubeconfig's server only if the user has no token, password or plugin. A `host` that would be ignored is an error.
func (c *choice) server(o *Options) (string, error) {
	// An Ansible operator's kubeconfig repeats its user's name in the address.
	withoutUser := func(address string) string { return strings.Replace(address, "://"+c.user.Username+"@", "://", 1) }
	user := c.user
	keepsServer := user.Token != "" || user.TokenFile != "" || user.Password != "" || user.Exec != nil || user.AuthProvider != nil
	if o.Host == "" || o.LikeKubectl || !keepsServer || c.cluster.Server == "" {
		return withoutUser(cmp.Or(o.Host, c.cluster.Server)), nil
	}
	own, err := serverURL(withoutUser(c.cluster.Server))
	if err != nil {
		return "", err
	}
	named, err := serverURL(withoutUser(o.Host))
	if err != nil {
		return "", err
	}
	if !transport.SameServer(own, named) || own.Path != named.Path {
		return "", fmt.Errorf("`host` is %s, but the task's credentials belong to %s. To reach `host`, set `api_key`, "+
			"or `client_cert` and `client_key`, beside it. To reach the other server, remove `host` or K8S_AUTH_HOST", named, own)
	}
	return withoutUser(c.cluster.Server), nil
}

func noKubeconfig(config *kubeconfig, explicit bool) error {
	looked := cmp.Or(strings.Join(config.missing, ", "), "the files of an empty list")
	if !explicit {
		looked += ", and for a pod's service account"
	}
	return fmt.Errorf("%s. No configuration found. Looked for %s. Set `kubeconfig` or KUBECONFIG, or `host` with `api_key`",
		invalidKubeconfig, looked)
}

// inCluster returns the settings that Kubernetes gives to a pod.
func (p *Pool) inCluster() (choice, bool) {
	host := os.Getenv("KUBERNETES_SERVICE_HOST")
	port := os.Getenv("KUBERNETES_SERVICE_PORT")
	if host == "" || port == "" {
		return choice{}, false
	}
	token := filepath.Join(p.serviceAccount, "token")
	ca := filepath.Join(p.serviceAccount, "ca.crt")
	for _, path := range []string{token, ca} {
		if info, err := os.Stat(path); err != nil || info.Size() == 0 {
			return choice{}, false
		}
	}
	namespace, _ := os.ReadFile(filepath.Join(p.serviceAccount, "namespace"))
	return choice{
		cluster:   api.Cluster{Server: "https://" + net.JoinHostPort(host, port), CertificateAuthority: ca},
		user:      api.AuthInfo{TokenFile: token},
		namespace: strings.TrimSpace(string(namespace)),
	}, true
}
