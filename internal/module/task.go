package module

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/file"
	"kubeplay/internal/cluster"
	"kubeplay/internal/manifest"
	"kubeplay/internal/redact"
	"kubeplay/internal/workload"
)

// task is one run of a module.
type task struct {
	Task

	pool *cluster.Pool
	mask redact.Mask
	// helmProgram starts the command in a Helm module's result.
	helmProgram string
	// ambiguity names an empty option that may have been meant to choose the cluster. It is empty for a task that only reads.
	ambiguity string
	// finder finds the files of src.
	finder manifest.Finder
	// blankSources names the files, URLs and templates that held neither an object nor a comment.
	blankSources []string
	// origins says which source each object of src came from.
	origins map[*unstructured.Unstructured]origin

	mu      sync.Mutex
	clients []*cluster.Client
}

// connect reaches the cluster that the task's options name.
func (t *task) connect(ctx context.Context, options clusterOptions) (*cluster.Client, error) {
	access, err := options.access(&t.mask)
	if err != nil {
		return nil, err
	}
	// An empty namespace must not move a write to the context's.
	access.NoNamespace = t.cameEmpty("namespace") || t.cameEmpty("namespace_target")
	client, err := t.connectWith(ctx, access)
	if err != nil {
		return nil, fmt.Errorf("Could not create API client: %w", err)
	}
	return client, nil
}

func (t *task) connectWith(ctx context.Context, access cluster.Options) (*cluster.Client, error) {
	cached, isSet := ansible.ParseBool(os.Getenv("KUBEPLAY_CREDENTIAL_CACHE"))
	access.Files = t.Files
	access.NoCredentialCache = isSet && !cached
	access.Ambiguity = t.ambiguity
	client, err := t.pool.Connect(ctx, access)
	if err != nil {
		return nil, err
	}
	t.mask.ExemptNames(client.Namespace())
	t.mu.Lock()
	defer t.mu.Unlock()
	t.clients = append(t.clients, client)
	return client, nil
}

// keepNamesReadable tells the mask the names that the task's own options give.
func (t *task) keepNamesReadable(args map[string]any) {
	for _, option := range []string{"name", "namespace", "namespace_target", "release_name", "release_namespace", "pod", "service"} {
		if name, isText := args[option].(string); isText {
			t.mask.ExemptNames(name)
		}
	}
}

// maxMessage is the length in bytes past which a message loses its middle.
const maxMessage = 32 << 10

// message masks a text and then shortens it, so that no secret is cut where the mask would miss it.
func (t *task) message(text string) string {
	text = t.masked(text)
	if len(text) > maxMessage {
		const half = maxMessage/2 - 50
		return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes are left out]\n%s", text[:half], len(text)-2*half, text[len(text)-half:]), "")
	}
	return text
}

// masked hides the login and query of each URL, and every secret that the task has met so far.
func (t *task) masked(text string) string { return t.withoutSecrets(redact.URLs(text)) }

// withoutSecrets hides every secret that the task has met so far.
func (t *task) withoutSecrets(text string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, client := range t.clients {
		t.mask.HideInMessages(client.Secrets()...)
	}
	return t.mask.Message(text)
}

// decrypted returns the plain text of a file that Ansible found to be vaulted.
func (t *task) decrypted(path string) (text []byte, vaulted bool) {
	if absolute, err := filepath.Abs(path); err == nil {
		text, vaulted = t.Files[absolute]
	}
	return text, vaulted
}

// readFile reads a file that the task names, vaulted or not.
func (t *task) readFile(path string) ([]byte, error) {
	if text, vaulted := t.decrypted(path); vaulted {
		return text, nil
	}
	return file.Read(path)
}

// editor connects, and finds the kind of workload.
func (t *task) editor(ctx context.Context, options clusterOptions, apiVersion, kind string) (editor workload.Editor, err error) {
	editor.Client, err = t.connect(ctx, options)
	if err == nil {
		editor.Resource, err = editor.Client.Resolve(ctx, apiVersion, kind)
	}
	editor.DryRun = t.CheckMode
	return editor, err
}
