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

// invalidKubeconfig starts the messages about an unusable kubeconfig. Playbooks match this text.
const invalidKubeconfig = "Invalid kube-config file"

// Origin names the context that a client uses, and the kubeconfigs that were merged to find it. It is empty if no kubeconfig
// was used.
type Origin struct {
	Context     string
	Kubeconfigs []string
	// OtherServer is set if the task's options lead to a server that is not the context's.
	OtherServer bool
}

// target is the cluster and user that a task starts from, before its own options override parts of them.
type target struct {
	cluster             api.Cluster
	user                api.AuthInfo
	userName, namespace string
	origin              Origin
	// userMissing is set if the context names a user that does not exist. It is returned only if the task has no credential of its own.
	userMissing error
}

// chooseTarget takes a task's target from the kubeconfig, or from the service account of the pod that kubeplay runs in.
// The target is empty if the options alone say which server to use.
//
// In a pod, the k8s modules prefer the service account to a kubeconfig that the task does not name. kubectl does the opposite.
func (p *Pool) chooseTarget(ctx context.Context, o *Options) (target, error) {
	explicit := o.NamesKubeconfig() || o.Context != "" || o.ClusterName != "" || o.UserName != ""
	optionsSuffice := o.SelfContained() && (!o.LikeKubectl || !explicit)
	if o.NoKubeconfig || optionsSuffice {
		return target{}, nil
	}
	pod, inPod := p.inClusterTarget()
	config, err := p.loadKubeconfig(o)
	namesTarget := o.Host != "" || (o.NamesKubeconfig() && o.Context != "")
	if err == nil && o.Ambiguity != "" && !namesTarget && len(config.Clusters) > 1 {
		return target{}, fmt.Errorf("%s, and %s has more than one cluster (%s), so the task may not reach the one that you mean. "+
			"Give it a value, or leave it out with omit", o.Ambiguity, config.source(), listNames(config.Clusters))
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
		return target{}, err
	}
	if o.Host != "" && !explicit && config.firstCurrent == "" {
		return target{}, nil
	}
	if config.lacksFiles(o) {
		return target{}, noKubeconfigError(config, explicit)
	}
	name := contextName(ctx, o, config)
	if o.IgnoredContext != "" && o.IgnoredContext != name && len(config.Contexts) > 1 {
		err := fmt.Errorf("the environment names the context %q, but the current one of %s is %q, "+
			"so the task may not reach the cluster that you mean", o.IgnoredContext, config.source(), name)
		return target{}, notice.WithHint(err, "Set kubeplay_context or `context`, or unset K8S_AUTH_CONTEXT and HELM_KUBECONTEXT.")
	}
	return config.targetOf(name, o)
}

// lacksFiles reports whether no kubeconfig was found, or whether one that the task names is missing. kubectl ignores the
// latter.
func (k *mergedKubeconfig) lacksFiles(o *Options) bool {
	return len(k.found) == 0 || (len(o.KubeconfigPaths) > 0 && len(k.missing) > 0 && !o.LikeKubectl)
}

// contextName returns the context to use: the task's, or else the current one. If several files set a current context, the k8s
// modules take the last and kubectl the first, which causes a warning.
func contextName(ctx context.Context, o *Options, config *mergedKubeconfig) string {
	if o.Context != "" || o.LikeKubectl {
		return cmp.Or(o.Context, config.firstCurrent)
	}
	if config.firstCurrent != config.lastCurrent {
		notice.Warn(ctx, "Using context %q, the current one of the last kubeconfig file, where kubectl would use the first file's, %q. "+
			"Set `context` to choose.", config.lastCurrent, config.firstCurrent)
	}
	return config.lastCurrent
}

// useServer sets the target's server to the one that the task reaches. A `host` that only repeats the kubeconfig's server gets the
// kubeconfig's spelling, so that tasks with and without it report one cluster.
func (t *target) useServer(o *Options) error {
	server, err := t.server(o)
	if err != nil {
		return err
	}
	if !sameAddress(server, t.withoutUser(t.cluster.Server)) {
		t.origin.OtherServer = true
		t.cluster.Server = server
	}
	t.cluster.Server = t.withoutUser(t.cluster.Server)
	return nil
}

// sameAddress reports whether two addresses are valid, and lead to one server and path.
func sameAddress(a, b string) bool {
	first, errFirst := serverURL(a)
	second, errSecond := serverURL(b)
	return errFirst == nil && errSecond == nil && transport.SameServer(first, second) && first.Path == second.Path
}

// withoutUser returns an address without the name of the target's user, which an Ansible operator's kubeconfig repeats there.
func (t *target) withoutUser(address string) string {
	return strings.Replace(address, "://"+t.user.Username+"@", "://", 1)
}

// server returns the server's address, from `host` or from the target.
//
// In kubernetes.core's k8s modules, a `host` with no credential of its own replaces the kubeconfig's server only if the user has
// no token, password or plugin. Otherwise they ignore it. Here it is an error for such a `host` to name a different server.
func (t *target) server(o *Options) (string, error) {
	user := t.user
	keepsServer := user.Token != "" || user.TokenFile != "" || user.Password != "" || user.Exec != nil || user.AuthProvider != nil
	if o.Host == "" || o.LikeKubectl || !keepsServer || t.cluster.Server == "" {
		return t.withoutUser(cmp.Or(o.Host, t.cluster.Server)), nil
	}
	configured, err := serverURL(t.withoutUser(t.cluster.Server))
	if err != nil {
		return "", err
	}
	host, err := serverURL(t.withoutUser(o.Host))
	if err != nil {
		return "", err
	}
	if !sameAddress(configured.String(), host.String()) {
		return "", fmt.Errorf("`host` is %s, but the task's credentials belong to %s. To reach `host`, also set `api_key`, "+
			"or `client_cert` and `client_key`. To reach the other server, remove `host` or K8S_AUTH_HOST", host, configured)
	}
	return t.withoutUser(t.cluster.Server), nil
}

// noKubeconfigError returns the error that lists where a kubeconfig was looked for. explicit is true if the task asked for a
// kubeconfig, so that a pod's service account was not considered.
func noKubeconfigError(config *mergedKubeconfig, explicit bool) error {
	looked := cmp.Or(strings.Join(config.missing, ", "), "the files of an empty list")
	if !explicit {
		looked += ", and for a pod's service account"
	}
	return fmt.Errorf("%s. No configuration found. Looked for %s. Set `kubeconfig` or KUBECONFIG, or `host` with `api_key`",
		invalidKubeconfig, looked)
}

// inClusterTarget returns the server and service account that Kubernetes gives to a pod, or false if kubeplay is not running
// in one.
func (p *Pool) inClusterTarget() (target, bool) {
	host := os.Getenv("KUBERNETES_SERVICE_HOST")
	port := os.Getenv("KUBERNETES_SERVICE_PORT")
	if host == "" || port == "" {
		return target{}, false
	}
	token := filepath.Join(p.serviceAccount, "token")
	ca := filepath.Join(p.serviceAccount, "ca.crt")
	for _, path := range []string{token, ca} {
		if info, err := os.Stat(path); err != nil || info.Size() == 0 {
			return target{}, false
		}
	}
	namespace, _ := os.ReadFile(filepath.Join(p.serviceAccount, "namespace"))
	return target{
		cluster:   api.Cluster{Server: "https://" + net.JoinHostPort(host, port), CertificateAuthority: ca},
		user:      api.AuthInfo{TokenFile: token},
		namespace: strings.TrimSpace(string(namespace)),
	}, true
}
