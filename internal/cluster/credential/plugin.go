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
	// pluginV1alpha1 is gone from kubectl, and older EKS tools still write it.
	pluginV1alpha1   = "client.authentication.k8s.io/v1alpha1"
	maxStdout        = 1 << 20
	maxStderr        = 64 << 10
	maxStderrInError = 4 << 10
	logInFirst       = "It runs with no terminal, so log in first, for instance by running kubectl once"
)

// wantsTerminal matches what a program says when it tried to prompt.
var wantsTerminal = regexp.MustCompile(`(?i)tty\b|terminal|stdin|interactive|prompt|ioctl|\bEOF`)

// Plugin is a kubeconfig's exec entry. Its three API versions have one wire format.
type Plugin struct {
	Config *api.ExecConfig
	// Dir is the folder that it runs in, or empty for ours.
	Dir string
	// Cluster is handed to the plugin if not nil.
	Cluster *authv1.Cluster
}

// Fetch runs the plugin. Its error names no argument, since a secret among them may have no telling name.
func (p Plugin) Fetch(ctx context.Context, limit time.Duration, _ bool) (*Credential, error) {
	stderr := &head{limit: maxStderr}
	credential, err := p.run(ctx, limit, stderr)
	if err == nil {
		return credential, nil
	}
	said := ""
	text := p.mask(strings.TrimSpace(stderr.String()))
	if text != "" {
		said = ". It said: " + strings.ToValidUTF8(text[:min(len(text), maxStderrInError)], "?")
	}
	if wantsTerminal.MatchString(said) {
		said += "\n" + logInFirst
	}
	return nil, fmt.Errorf("the credential plugin `%s` %w%s", p.Config.Command, err, said)
}

func (p Plugin) run(ctx context.Context, limit time.Duration, stderr *head) (*Credential, error) {
	if v := p.Config.APIVersion; v != pluginV1 && v != pluginV1beta1 && v != pluginV1alpha1 {
		return nil, fmt.Errorf("has apiVersion %q in the kubeconfig; use %s or %s", v, pluginV1, pluginV1beta1)
	}
	if p.Config.InteractiveMode == api.AlwaysExecInteractiveMode {
		return nil, errors.New("wants a terminal (interactiveMode: Always). " + logInFirst + ", and set interactiveMode to IfAvailable")
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	cmd, err := p.command(limited)
	if err != nil {
		return nil, err
	}
	stdout := &head{limit: maxStdout}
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
		return nil, fmt.Errorf("did not finish within %s (request_timeout). %s, or raise the limit", limit, logInFirst)
	case errors.As(err, &exit) && exit.Exited():
		return nil, fmt.Errorf("failed with exit code %d", exit.ExitCode())
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return nil, errors.New(strings.TrimSpace("was not found: install it, or mend PATH or the kubeconfig. " + p.Config.InstallHint))
	default:
		return nil, fmt.Errorf("failed: %w", err)
	}
}

func (p Plugin) runShowingPrompt(ctx context.Context, cmd *exec.Cmd, stderr *head) (err error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	jobs := []func(){
		func() {
			defer stop()
			err = child.RunGuarded(cmd)
		},
		func() { p.showPrompt(running, stderr.String) },
	}
	parallel.Each(len(jobs), len(jobs), func(i int) { jobs[i]() })
	return err
}

func (p Plugin) command(ctx context.Context) (*exec.Cmd, error) {
	info, err := json.Marshal(authv1.ExecCredential{
		TypeMeta: metav1.TypeMeta{APIVersion: p.Config.APIVersion, Kind: "ExecCredential"},
		Spec:     authv1.ExecCredentialSpec{Cluster: p.Cluster},
	})
	if err != nil {
		return nil, fmt.Errorf("cannot be told of the cluster: %w", err)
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

// parse reads the output as JSON or, like kubectl, as YAML if it is no JSON object.
// It never quotes the output, nor the decoder's words about it: either may hold a token.
func (p Plugin) parse(output []byte) (*Credential, error) {
	var answer authv1.ExecCredential
	data, err := yaml.ToJSON(decode.WithoutBOM(output))
	if err != nil || json.Unmarshal(data, &answer) != nil || answer.Status == nil {
		return nil, fmt.Errorf("its output is not an ExecCredential with a status (%d bytes, not shown as they may hold a token)", len(output))
	}
	if answer.APIVersion != p.Config.APIVersion {
		return nil, fmt.Errorf("it answered with apiVersion %q where the kubeconfig names %q", answer.APIVersion, p.Config.APIVersion)
	}
	status := answer.Status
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

// head keeps the start of what is written to it, which can be read meanwhile.
type head struct {
	mu    sync.Mutex
	kept  bytes.Buffer
	limit int
}

func (h *head) Write(data []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kept.Write(data[:min(len(data), h.limit-h.kept.Len())])
	return len(data), nil
}

func (h *head) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.kept.String()
}
