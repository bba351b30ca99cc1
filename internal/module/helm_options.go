package module

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm"
)

// helmProgramOptions are those of the doc fragment kubeplay.core.helm.
type helmProgramOptions struct {
	BinaryPath string `option:"binary_path"`
}

// check notes the program that results will name. One that is missing fails in the words of every version of Ansible.
func (o helmProgramOptions) check(ctx context.Context, t *task) (ansible.Result, error) {
	t.helmProgram = cmp.Or(o.BinaryPath, "helm")
	if o.BinaryPath == "" {
		return nil, nil
	}
	if _, err := os.Stat(o.BinaryPath); err != nil {
		if _, err := exec.LookPath(o.BinaryPath); err != nil {
			missing := fmt.Errorf("Error executing command. [Errno 2] No such file or directory: b'%s'", o.BinaryPath)
			return ansible.Result{"rc": 2, "cmd": o.BinaryPath + " version"}.WithOutput("", ""),
				notice.WithHint(missing, "Remove binary_path, since Helm is built in.")
		}
	}
	notice.Warn(ctx, "binary_path has no effect: kubeplay's built-in Helm is used.")
	return nil, nil
}

// helmClusterOptions are those of the doc fragment kubeplay.core.helm_cluster.
type helmClusterOptions struct {
	APIKey         string `option:"api_key"         env:"K8S_AUTH_API_KEY HELM_KUBETOKEN" secret:"true"`
	CACert         string `option:"ca_cert"         env:"K8S_AUTH_SSL_CA_CERT"`
	Context        string `option:"context"         env:"K8S_AUTH_CONTEXT"`
	Host           string `option:"host"            env:"K8S_AUTH_HOST HELM_KUBEAPISERVER"`
	Kubeconfig     any    `option:"kubeconfig"      env:"K8S_AUTH_KUBECONFIG"`
	RequestTimeout int64  `option:"request_timeout" env:"K8S_AUTH_REQUEST_TIMEOUT"`
	Strict         bool   `option:"strict"          env:"KUBEPLAY_STRICT"`
	ValidateCerts  bool   `option:"validate_certs"  env:"K8S_AUTH_VERIFY_SSL"`
}

func (o helmClusterOptions) downloadTimeout() time.Duration {
	return max(seconds(o.RequestTimeout), helmDownloadTimeout)
}

func (t *task) openHelm(ctx context.Context, o helmClusterOptions, namespace string) (*helm.Session, error) {
	if namespace == "" {
		return nil, errors.New("release_namespace is empty: name the release's namespace")
	}
	return t.connectHelm(ctx, o, namespace)
}

// connectHelm reaches the cluster that the helm program would, with Helm's own variables behind the options.
// An empty namespace means all of them.
func (t *task) connectHelm(ctx context.Context, o helmClusterOptions, namespace string) (*helm.Session, error) {
	options := clusterOptions{
		APIKey: o.APIKey, Host: o.Host, Kubeconfig: o.Kubeconfig, RequestTimeout: o.RequestTimeout,
		CACert:            cmp.Or(o.CACert, os.Getenv("HELM_KUBECAFILE")),
		Context:           cmp.Or(o.Context, os.Getenv("HELM_KUBECONTEXT")),
		ImpersonateUser:   os.Getenv("HELM_KUBEASUSER"),
		ImpersonateGroups: strings.Split(os.Getenv("HELM_KUBEASGROUPS"), ","),
	}
	// The default must not overrule a kubeconfig that skips verification.
	if insecure, _ := strconv.ParseBool(os.Getenv("HELM_KUBEINSECURE_SKIP_TLS_VERIFY")); insecure || !o.ValidateCerts {
		options.ValidateCerts = new(false)
	}
	access, err := options.access(&t.mask)
	if err != nil {
		return nil, err
	}
	access.LikeKubectl = true
	access.TLSServerName = os.Getenv("HELM_KUBETLS_SERVER_NAME")
	client, err := t.connectWith(ctx, access)
	if err != nil {
		return nil, fmt.Errorf("Kubernetes cluster unreachable: %w", err)
	}
	return helm.Open(ctx, client, namespace, o.Strict, t.mask.Object)
}
