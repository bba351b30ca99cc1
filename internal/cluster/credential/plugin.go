package credential

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/tools/clientcmd/api"

	"kubeplay/internal/base/child"
	"kubeplay/internal/base/decode"
	"kubeplay/internal/base/parallel"
)

const (
	pluginV1      = "client.authentication.k8s.io/v1"
	pluginV1beta1 = "client.authentication.k8s.io/v1beta1"
	// pluginV1alpha1 was removed from kubectl, but older EKS tools still write it.
	pluginV1alpha1   = "client.authentication.k8s.io/v1alpha1"
	maxStdout        = 1 << 20
	maxStderr        = 64 << 10
	maxStderrInError = 4 << 10
	logInFirst       = "It runs with no terminal, so log in first, for instance by running kubectl once"
)

// needsTerminal matches the stderr of a plugin that tried to prompt the user.
var needsTerminal = regexp.MustCompile(`(?i)tty\b|terminal|stdin|interactive|prompt|ioctl|\bEOF`)

// Plugin is a credential plugin, as configured by a kubeconfig's exec entry. Its three API versions have the same wire format.
type Plugin struct {
	Config *api.ExecConfig
	// Dir is the plugin's working directory. If it is empty, the plugin inherits ours.
	Dir string
	// Cluster, if not nil, is passed to the plugin in KUBERNETES_EXEC_INFO.
	Cluster *authv1.Cluster
}

// Fetch runs the plugin and returns its credential. An error includes the plugin's stderr, with known secrets masked. It never
// includes the arguments, because a secret among them cannot always be recognised.
func (p Plugin) Fetch(ctx context.Context, timeout time.Duration, _ bool) (*Credential, error) {
	stderr := &limitedBuffer{limit: maxStderr}
	credential, err := p.run(ctx, timeout, stderr)
	if err == nil {
		return credential, nil
	}
	details := ""
	text := p.mask(strings.TrimSpace(stderr.String()))
	if text != "" {
		details = ". It said: " + strings.ToValidUTF8(text[:min(len(text), maxStderrInError)], "?")
	}
	if needsTerminal.MatchString(details) {
		details += "\n" + logInFirst
	}
	return nil, fmt.Errorf("the credential plugin `%s` %w%s", p.Config.Command, err, details)
}

// run runs the plugin and parses its output. Its error completes the sentence "the credential plugin ...".
func (p Plugin) run(ctx context.Context, timeout time.Duration, stderr *limitedBuffer) (*Credential, error) {
	if v := p.Config.APIVersion; v != pluginV1 && v != pluginV1beta1 && v != pluginV1alpha1 {
		return nil, fmt.Errorf("has apiVersion %q in the kubeconfig; use %s or %s", v, pluginV1, pluginV1beta1)
	}
	if p.Config.InteractiveMode == api.AlwaysExecInteractiveMode {
		return nil, errors.New("needs a terminal (interactiveMode: Always). " + logInFirst + ", and set interactiveMode to IfAvailable")
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd, err := p.command(limited)
	if err != nil {
		return nil, err
	}
	stdout := &limitedBuffer{limit: maxStdout}
	cmd.Stdout = stdout
	cmd.Stderr = stderr

	err = p.runShowingPrompt(ctx, cmd, stderr)
	var exit *exec.ExitError
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // A plugin may leave an agent that holds its pipes.
		credential, err := p.parse([]byte(stdout.String()))
		if err != nil {
			return nil, fmt.Errorf("ended with exit code 0, but %w", err)
		}
		return credential, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("was stopped: %w", ctx.Err())
	case limited.Err() != nil:
		return nil, fmt.Errorf("did not finish within %s (request_timeout). %s, or raise the limit", timeout, logInFirst)
	case errors.As(err, &exit) && exit.Exited():
		return nil, fmt.Errorf("failed with exit code %d", exit.ExitCode())
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return nil, errors.New(strings.TrimSpace("was not found: install it, or fix PATH or the kubeconfig. " + p.Config.InstallHint))
	default:
		return nil, fmt.Errorf("failed: %w", err)
	}
}

// runShowingPrompt runs cmd, and meanwhile shows the user any login prompt that appears in stderr.
func (p Plugin) runShowingPrompt(ctx context.Context, cmd *exec.Cmd, stderr *limitedBuffer) (err error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	parallel.All(
		func() {
			defer stop()
			err = child.RunGuarded(cmd)
		},
		func() { p.showPrompt(running, stderr.String) },
	)
	return err
}

// command builds the plugin's command, with the kubeconfig's variables and KUBERNETES_EXEC_INFO added to our environment.
func (p Plugin) command(ctx context.Context) (*exec.Cmd, error) {
	info, err := json.Marshal(authv1.ExecCredential{
		TypeMeta: metav1.TypeMeta{APIVersion: p.Config.APIVersion, Kind: "ExecCredential"},
		Spec:     authv1.ExecCredentialSpec{Cluster: p.Cluster},
	})
	if err != nil {
		return nil, fmt.Errorf("cannot be given the cluster's details: %w", err)
	}
	cmd := child.Detached(ctx, p.Config.Command, p.Config.Args...)
	cmd.Dir = p.Dir
	cmd.Env = os.Environ()
	for _, variable := range p.Config.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	cmd.Env = append(cmd.Env, "KUBERNETES_EXEC_INFO="+string(info))
	cmd.WaitDelay = time.Second
	return cmd, nil
}

// parse reads the plugin's ExecCredential as JSON or, like kubectl, as YAML if it is no JSON object. Its errors quote neither
// the output nor the decoder's error, because either may hold a token.
func (p Plugin) parse(output []byte) (*Credential, error) {
	var result authv1.ExecCredential
	data, err := yaml.ToJSON(decode.WithoutBOM(output))
	if err != nil || json.Unmarshal(data, &result) != nil || result.Status == nil {
		return nil, fmt.Errorf("its output is not an ExecCredential with a status (%d bytes, not shown as they may hold a token)",
			len(output))
	}
	if result.APIVersion != p.Config.APIVersion {
		return nil, fmt.Errorf("it returned apiVersion %q where the kubeconfig names %q", result.APIVersion, p.Config.APIVersion)
	}
	status := result.Status
	credential := &Credential{Token: strings.TrimSpace(status.Token)}
	if status.ExpirationTimestamp != nil {
		credential.Expiry = status.ExpirationTimestamp.Time
	}
	if status.ClientCertificateData != "" || status.ClientKeyData != "" {
		pair, err := tls.X509KeyPair([]byte(status.ClientCertificateData), []byte(status.ClientKeyData))
		if err != nil {
			return nil, fmt.Errorf("its client certificate is unusable: %w", err)
		}
		credential.Certificate = &pair
		credential.Secrets = []string{status.ClientKeyData}
	}
	if credential.Token == "" && credential.Certificate == nil {
		return nil, errors.New("it gave neither a token nor a client certificate")
	}
	return credential, nil
}

// limitedBuffer keeps the first limit bytes that are written to it, and discards the rest. It is safe for concurrent use.
type limitedBuffer struct {
	mu    sync.Mutex
	data  bytes.Buffer
	limit int
}

func (b *limitedBuffer) Write(chunk []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data.Write(chunk[:min(len(chunk), b.limit-b.data.Len())])
	return len(chunk), nil
}

func (b *limitedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}
