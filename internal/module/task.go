package module

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"kubeplay/internal/ansible"
	"kubeplay/internal/cluster"
	"kubeplay/internal/textfile"
)

// task is one run of a module.
type task struct {
	Request

	pool *cluster.Pool
	mask ansible.Mask

	mu      sync.Mutex
	clients []*cluster.Client
}

// connect reaches the cluster that the task's options name.
func (t *task) connect(ctx context.Context, options clusterOptions) (*cluster.Client, error) {
	access, err := options.access(&t.mask)
	if err != nil {
		return nil, err
	}
	client, err := t.connectWith(ctx, access)
	if err != nil {
		return nil, fmt.Errorf("Could not create API client: %w", err)
	}
	return client, nil
}

func (t *task) connectWith(ctx context.Context, access cluster.Options) (*cluster.Client, error) {
	access.Files = t.Files
	client, err := t.pool.Connect(ctx, access)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.clients = append(t.clients, client)
	return client, nil
}

// message hides every secret that the task has met so far.
func (t *task) message(text string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, client := range t.clients {
		t.mask.InMessages(client.Secrets()...)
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
	return textfile.Read(path)
}
