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

// binaryOptions holds the options of the doc fragment kubeplay.core.helm.
type binaryOptions struct {
	BinaryPath string `option:"binary_path"`
}

// checkBinaryPath warns that binary_path has no effect, since Helm is built in.
// If the path names no executable, it returns the error and result keys that Ansible gives for a missing command.
func (o binaryOptions) checkBinaryPath(ctx context.Context) (ansible.Result, error) {
	if o.BinaryPath == "" {
		return nil, nil
	}
	_, statErr := os.Stat(o.BinaryPath)
	_, lookErr := exec.LookPath(o.BinaryPath)
	if statErr != nil && lookErr != nil {
		result := ansible.Result{"rc": 2, "cmd": o.BinaryPath + " version"}.WithOutput("", "")
		err := fmt.Errorf("Error executing command. [Errno 2] No such file or directory: b'%s'", o.BinaryPath)
		return result, notice.WithHint(err, "Remove binary_path, since Helm is built in.")
	}
	notice.Warn(ctx, "binary_path has no effect: kubeplay's built-in Helm is used.")
	return nil, nil
}

// clusterOptions holds the options of the doc fragment kubeplay.core.helm_cluster. Their empty-value rules are options.HelmClusterRules.
type clusterOptions struct {
	APIKey         string `option:"api_key"         env:"K8S_AUTH_API_KEY HELM_KUBETOKEN" secret:"true"`
	CACert         string `option:"ca_cert"         env:"K8S_AUTH_SSL_CA_CERT"`
	Context        string `option:"context"         env:"K8S_AUTH_CONTEXT"`
	Host           string `option:"host"            env:"K8S_AUTH_HOST HELM_KUBEAPISERVER"`
	Kubeconfig     any    `option:"kubeconfig"      env:"K8S_AUTH_KUBECONFIG"`
	RequestTimeout int64  `option:"request_timeout" env:"K8S_AUTH_REQUEST_TIMEOUT"`
	Strict         bool   `option:"strict"          env:"KUBEPLAY_STRICT"`
	ValidateCerts  bool   `option:"validate_certs"  env:"K8S_AUTH_VERIFY_SSL"`
}

// downloadTimeout returns the timeout for downloading a chart, which request_timeout can only lengthen.
func (o clusterOptions) downloadTimeout() time.Duration {
	return max(options.Seconds(o.RequestTimeout), minDownloadTimeout)
}

// openNamespace is like openSession, but rejects an empty namespace.
func (o clusterOptions) openNamespace(ctx context.Context, t *task.Task, namespace string) (*helm.Session, error) {
	if namespace == "" {
		return nil, errors.New("release_namespace is empty: name the release's namespace")
	}
	return o.openSession(ctx, t, namespace)
}

// openSession connects to the cluster that the helm command would use: Helm's own variables apply where the options are not set.
// An empty namespace means all namespaces.
func (o clusterOptions) openSession(ctx context.Context, t *task.Task, namespace string) (*helm.Session, error) {
	connection := options.Cluster{
		APIKey:            o.APIKey,
		Host:              o.Host,
		Kubeconfig:        o.Kubeconfig,
		RequestTimeout:    o.RequestTimeout,
		CACert:            cmp.Or(o.CACert, os.Getenv("HELM_KUBECAFILE")),
		Context:           cmp.Or(o.Context, os.Getenv("HELM_KUBECONTEXT")),
		ImpersonateUser:   os.Getenv("HELM_KUBEASUSER"),
		ImpersonateGroups: strings.Split(os.Getenv("HELM_KUBEASGROUPS"), ","),
	}
	// validate_certs is passed on only if it is false, so that its default cannot override a kubeconfig that skips verification.
	insecure, _ := strconv.ParseBool(os.Getenv("HELM_KUBEINSECURE_SKIP_TLS_VERIFY"))
	outranked := t.Inventory.IsSet() && !t.ArgHasValue("host") && t.Gives("validate_certs")
	if (insecure && !outranked) || !o.ValidateCerts {
		connection.ValidateCerts = new(false)
	}
	access, err := connection.Access(&t.Mask)
	if err != nil {
		return nil, err
	}
	access.LikeKubectl = true
	access.TLSServerName = os.Getenv("HELM_KUBETLS_SERVER_NAME")
	client, err := options.ConnectWithInventory(ctx, t, access, &t.Mask, "Kubernetes cluster unreachable")
	if err != nil {
		return nil, err
	}
	return helm.Open(ctx, client, namespace, o.Strict, t.Mask.Object)
}

// unusedClusterOptions holds the options of the doc fragment kubeplay.core.helm_no_cluster.
type unusedClusterOptions struct {
	APIKey        string `option:"api_key" secret:"true"`
	CACert        string `option:"ca_cert"`
	Context       string `option:"context"`
	Host          string `option:"host"`
	Kubeconfig    any    `option:"kubeconfig"`
	ValidateCerts bool   `option:"validate_certs"`
}

// warnOfClusterOptions warns if any of the options is set.
func (o unusedClusterOptions) warnOfClusterOptions(ctx context.Context) {
	if o.APIKey+o.CACert+o.Context+o.Host != "" || o.Kubeconfig != nil || !o.ValidateCerts {
		notice.Warn(ctx, "api_key, ca_cert, context, host, kubeconfig and validate_certs have no effect here: "+
			"this module reaches no cluster.")
	}
}

// valuesOptions holds the options of the doc fragment kubeplay.core.helm_values.
type valuesOptions struct {
	ReleaseValues map[string]any   `option:"release_values"`
	SetValues     []map[string]any `option:"set_values"`
	ValuesFiles   []string         `option:"values_files"`
}

// values returns the sources of the release's values, still unread. It masks any credentials in the paths of values_files.
func (o valuesOptions) values(t *task.Task) (charts.Values, error) {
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
		if valueType := item["value_type"]; valueType != nil {
			set.Type = fmt.Sprint(valueType)
		}
		if set.Type == "" || set.Type == "raw" {
			set.Value = charts.Unquote(text)
		}
		values.Set = append(values.Set, set)
	}
	return values, nil
}

// writeOptions holds the options of the doc fragment kubeplay.core.helm_writes.
type writeOptions struct {
	CleanupOnFail  bool   `option:"cleanup_on_fail"`
	DisableHook    bool   `option:"disable_hook"`
	Force          bool   `option:"force"`
	ForceConflicts bool   `option:"force_conflicts"`
	ServerSide     string `option:"server_side"`
	Wait           bool   `option:"wait"`
	WaitForJobs    bool   `option:"wait_for_jobs"`
	WaitStrategy   string `option:"wait_strategy"`
}

// settings translates the options for a write to a release, and warns of those that have no effect without wait.
func (o writeOptions) settings(ctx context.Context, timeout time.Duration, maxHistory int) helm.Options {
	settings := helm.Options{
		Timeout:        timeout,
		Wait:           o.Wait,
		WaitForJobs:    o.WaitForJobs,
		Watcher:        o.WaitStrategy == "watcher",
		CleanupOnFail:  o.CleanupOnFail,
		DisableHooks:   o.DisableHook,
		MaxHistory:     maxHistory,
		Force:          o.Force,
		ForceConflicts: o.ForceConflicts,
		ServerSide:     o.ServerSide,
	}
	if settings.WaitForJobs && !settings.Wait {
		notice.Warn(ctx, "wait_for_jobs has no effect without wait: true.")
	}
	if settings.Watcher && !settings.Wait {
		notice.Warn(ctx, "wait_strategy has no effect without wait: true.")
	}
	return settings
}
