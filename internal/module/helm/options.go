package helm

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
	"kubeplay/internal/helm/charts"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

// helmProgramOptions are those of the doc fragment kubeplay.core.helm.
type helmProgramOptions struct {
	BinaryPath string `option:"binary_path"`
}

// check notes the program that results will name. One that is missing fails in the words of every version of Ansible.
func (o helmProgramOptions) check(ctx context.Context) (ansible.Result, error) {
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
	return max(options.Seconds(o.RequestTimeout), helmDownloadTimeout)
}

func (o helmClusterOptions) openHelm(ctx context.Context, t *task.Task, namespace string) (*helm.Session, error) {
	if namespace == "" {
		return nil, errors.New("release_namespace is empty: name the release's namespace")
	}
	return o.connectHelm(ctx, t, namespace)
}

// connectHelm reaches the cluster that the helm program would, with Helm's own variables behind the options.
// An empty namespace means all of them.
func (o helmClusterOptions) connectHelm(ctx context.Context, t *task.Task, namespace string) (*helm.Session, error) {
	connection := options.Cluster{
		APIKey: o.APIKey, Host: o.Host, Kubeconfig: o.Kubeconfig, RequestTimeout: o.RequestTimeout,
		CACert:            cmp.Or(o.CACert, os.Getenv("HELM_KUBECAFILE")),
		Context:           cmp.Or(o.Context, os.Getenv("HELM_KUBECONTEXT")),
		ImpersonateUser:   os.Getenv("HELM_KUBEASUSER"),
		ImpersonateGroups: strings.Split(os.Getenv("HELM_KUBEASGROUPS"), ","),
	}
	// The default must not overrule a kubeconfig that skips verification.
	if insecure, _ := strconv.ParseBool(os.Getenv("HELM_KUBEINSECURE_SKIP_TLS_VERIFY")); insecure || !o.ValidateCerts {
		connection.ValidateCerts = new(false)
	}
	access, err := connection.Access(&t.Mask)
	if err != nil {
		return nil, err
	}
	access.LikeKubectl = true
	access.TLSServerName = os.Getenv("HELM_KUBETLS_SERVER_NAME")
	client, err := t.Connect(ctx, access)
	if err != nil {
		return nil, fmt.Errorf("Kubernetes cluster unreachable: %w", err)
	}
	return helm.Open(ctx, client, namespace, o.Strict, t.Mask.Object)
}

// helmNoClusterOptions are those of the doc fragment kubeplay.core.helm_no_cluster.
type helmNoClusterOptions struct {
	APIKey        string `option:"api_key" secret:"true"`
	CACert        string `option:"ca_cert"`
	Context       string `option:"context"`
	Host          string `option:"host"`
	Kubeconfig    any    `option:"kubeconfig"`
	ValidateCerts bool   `option:"validate_certs"`
}

func (o helmNoClusterOptions) warn(ctx context.Context) {
	if o.APIKey+o.CACert+o.Context+o.Host != "" || o.Kubeconfig != nil || !o.ValidateCerts {
		notice.Warn(ctx, "api_key, ca_cert, context, host, kubeconfig and validate_certs have no effect here: this module reaches no cluster.")
	}
}

// helmValuesOptions are those of the doc fragment kubeplay.core.helm_values.
type helmValuesOptions struct {
	ReleaseValues map[string]any   `option:"release_values"`
	SetValues     []map[string]any `option:"set_values"`
	ValuesFiles   []string         `option:"values_files"`
}

func (o helmValuesOptions) values(t *task.Task) (charts.Values, error) {
	values := charts.Values{Files: o.ValuesFiles, Inline: o.ReleaseValues, ReadFile: t.ReadFile}
	for _, path := range o.ValuesFiles {
		t.Mask.Path(path)
	}
	for i, item := range o.SetValues {
		text, isText := item["value"].(string)
		if !isText {
			return values, fmt.Errorf("item %d of set_values needs a value that is a string, such as \"replicas=2\"", i+1)
		}
		set := charts.SetValue{Value: text}
		if kind := item["value_type"]; kind != nil {
			set.Type = fmt.Sprint(kind)
		}
		if set.Type == "" || set.Type == "raw" {
			set.Value = charts.Unquote(text)
		}
		values.Set = append(values.Set, set)
	}
	return values, nil
}

// helmWriteOptions are those of the doc fragment kubeplay.core.helm_writes.
type helmWriteOptions struct {
	CleanupOnFail  bool   `option:"cleanup_on_fail"`
	DisableHook    bool   `option:"disable_hook"`
	Force          bool   `option:"force"`
	ForceConflicts bool   `option:"force_conflicts"`
	ServerSide     string `option:"server_side"`
	Wait           bool   `option:"wait"`
	WaitForJobs    bool   `option:"wait_for_jobs"`
	WaitStrategy   string `option:"wait_strategy"`
}

func (o helmWriteOptions) how(ctx context.Context, timeout time.Duration, maxHistory int) helm.Options {
	how := helm.Options{
		Timeout: timeout, Wait: o.Wait, WaitForJobs: o.WaitForJobs, Watcher: o.WaitStrategy == "watcher",
		CleanupOnFail: o.CleanupOnFail, DisableHooks: o.DisableHook, MaxHistory: maxHistory,
		Force: o.Force, ForceConflicts: o.ForceConflicts, ServerSide: o.ServerSide,
	}
	if how.WaitForJobs && !how.Wait {
		notice.Warn(ctx, "wait_for_jobs has no effect without wait: true.")
	}
	if how.Watcher && !how.Wait {
		notice.Warn(ctx, "wait_strategy has no effect without wait: true.")
	}
	return how
}
