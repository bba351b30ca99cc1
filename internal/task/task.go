package task

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/file"
	"kubeplay/internal/cluster"
	"kubeplay/internal/predict"
	"kubeplay/internal/predict/journal"
	"kubeplay/internal/redact"
)

// Task is the state of one running Request. Only a Task that a Runner made can connect to a cluster.
type Task struct {
	Request

	// Mask collects the secrets that the task comes across, and hides them in its result and messages.
	Mask redact.Mask

	pool *cluster.Pool
	// journal is nil unless the task has Predictions.
	journal *journal.Journal
	// ambiguity names an empty option that may have been meant to choose the cluster. It is empty for a task that only reads.
	ambiguity string
	// given holds the options for which the task has a value of its own. It is only filled if the inventory is set.
	given map[string]bool

	mu sync.Mutex
	// clients are those that the task has connected, whose credentials its messages must not show.
	clients []*cluster.Client
	// changes becomes the result's key of that name.
	changes []map[string]any
}

// Connect returns a client for the cluster that access describes. From then on, the task's messages mask the client's credentials.
func (t *Task) Connect(ctx context.Context, access cluster.Options) (*cluster.Client, error) {
	useCache, isSet := ansible.ParseBool(os.Getenv("KUBEPLAY_CREDENTIAL_CACHE"))
	access.Files = t.Files
	access.NoCredentialCache = isSet && !useCache
	access.Ambiguity = t.ambiguity
	client, err := t.pool.Connect(ctx, access)
	if err != nil {
		return nil, err
	}
	if t.journal != nil {
		predict.Attach(ctx, client, t.journal)
	}
	t.Mask.ExemptNames(client.Namespace())
	t.mu.Lock()
	defer t.mu.Unlock()
	t.clients = append(t.clients, client)
	return client, nil
}

// Decrypted returns the plain text of a file that Ansible found to be vaulted. For any other file, vaulted is false.
func (t *Task) Decrypted(path string) (text []byte, vaulted bool) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, false
	}
	text, vaulted = t.Files[absolute]
	return text, vaulted
}

// ReadFile returns the content of a file that the task names. For a vaulted file, that is its plain text.
func (t *Task) ReadFile(path string) ([]byte, error) {
	if text, vaulted := t.Decrypted(path); vaulted {
		return text, nil
	}
	return file.Read(path)
}
