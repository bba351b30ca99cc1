// Package cluster turns a task's options into a client: kubeconfig, credentials, discovery, retries and explained errors.
package cluster

import (
	"fmt"
	"path/filepath"
	"time"

	"kubeplay/internal/base/file"
)

const defaultRequestTimeout = 30 * time.Second

// Options say which cluster to reach, and as whom.
type Options struct {
	Host, APIKey, Username, Password, Context, CACert, ClientCert, ClientKey string

	Proxy, NoProxy string
	// ProxyBasicAuth, BasicAuth and ProxyUserAgent become headers for the proxy.
	ProxyBasicAuth, BasicAuth, ProxyUserAgent string

	// ClusterName and UserName pick entries of the kubeconfig, in place of the context's.
	ClusterName, UserName string
	TLSServerName         string

	ImpersonateUser   string
	ImpersonateUID    string
	ImpersonateGroups []string

	ValidateCerts, PersistConfig *bool

	// KubeconfigPaths, if empty, means KUBECONFIG and then ~/.kube/config.
	KubeconfigPaths  []string
	KubeconfigInline map[string]any
	// NoKubeconfig ignores every kubeconfig. Only Host and the credential in these options, if any, are used.
	NoKubeconfig bool
	// NoCredentialCache runs the credential plugin for this client alone.
	NoCredentialCache bool
	// Ambiguity, if set, names an empty option that may have been meant to choose the cluster.
	// Connecting then fails if the kubeconfig has more than one.
	Ambiguity string
	// IgnoredContext, if set, is a context that the environment names for a kubeconfig that it may not be meant for.
	// Connecting then fails if the kubeconfig has more than one, and the current one is another.
	IgnoredContext string
	// NoNamespace ignores the context's namespace, so that it does not become the task's default.
	NoNamespace bool
	// Files holds decrypted files by absolute path. They are read in place of the disk.
	Files map[string][]byte

	// RequestTimeout is the idle timeout of each request. It also limits retries, and each run of a credential plugin. Zero means 30 s.
	RequestTimeout time.Duration
	// LikeKubectl chooses the cluster as kubectl does, not as the k8s modules do.
	LikeKubectl bool
}

// SelfContained reports whether the options name both a server and a credential, so that no kubeconfig is read.
func (o *Options) SelfContained() bool {
	return o.Host != "" && (o.APIKey != "" || o.hasPassword() || (o.ClientCert != "" && o.ClientKey != ""))
}

func (o *Options) hasPassword() bool { return o.Username != "" && o.Password != "" }

// NamesKubeconfig reports whether the options hold a kubeconfig, or the path of one.
func (o *Options) NamesKubeconfig() bool {
	return len(o.KubeconfigPaths) > 0 || len(o.KubeconfigInline) > 0
}

// readFile returns a file's decrypted content from Files, or else reads it from the disk.
func (o *Options) readFile(path string) ([]byte, error) {
	if data, ok := o.Files[absolute(path)]; ok {
		return data, nil
	}
	return file.Read(path)
}

// dataOrFile returns data if it is not empty, or else the content of the file at path, if a path is given. what names the file
// in errors.
func (o *Options) dataOrFile(what string, data []byte, path string) ([]byte, error) {
	if len(data) > 0 || path == "" {
		return data, nil
	}
	data, err := o.readFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the %s: %w", what, err)
	}
	if len(data) == 0 {
		return nil, fmt.Errorf("the %s %s is empty", what, path)
	}
	return data, nil
}

// absolute returns the absolute form of path, or path itself if the working directory is unknown.
func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}
