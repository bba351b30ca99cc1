package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"k8s.io/client-go/tools/clientcmd"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster/credential"
	"kubeplay/internal/cluster/kubeconfig"
)

// tokenSaver writes refreshed OIDC tokens back to the kubeconfig that they came from.
type tokenSaver struct {
	// path is empty for an inline or vaulted kubeconfig, which must not reach the disk.
	path, user string

	mu    sync.Mutex
	saved credential.Tokens
}

// newTokenSaver returns a saver for the target's user. loaded are the tokens that the kubeconfig holds now.
func newTokenSaver(o *Options, chosen target, loaded credential.Tokens) *tokenSaver {
	saver := &tokenSaver{path: chosen.user.LocationOfOrigin, user: chosen.userName, saved: loaded}
	if _, vaulted := o.Files[saver.path]; vaulted {
		saver.path = ""
	}
	return saver
}

// save writes the tokens if they have changed. A failure is only a warning, because the task can still use them.
func (s *tokenSaver) save(ctx context.Context, tokens credential.Tokens) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if tokens == s.saved {
		return
	}
	if err := s.rewrite(ctx, tokens); err != nil {
		notice.Warn(ctx, "`persist_config` could not save the refreshed OIDC tokens: %v", err)
	}
	s.saved = tokens
}

// rewrite replaces the tokens in the kubeconfig file, under its lock.
func (s *tokenSaver) rewrite(ctx context.Context, tokens credential.Tokens) error {
	if s.path == "" {
		return errors.New("the kubeconfig is inline or vaulted")
	}
	// The old refresh token may no longer be valid, so the new one is saved even if the task has been cancelled.
	return kubeconfig.Rewrite(context.WithoutCancel(ctx), s.path, kubeconfig.KeepMode, func() ([]byte, error) {
		return s.withTokens(tokens)
	})
}

// withTokens reads the kubeconfig, and returns its content with the user's OIDC tokens replaced. It writes nothing.
// It returns nil if another task or a new login has changed the file's tokens in the meantime.
func (s *tokenSaver) withTokens(tokens credential.Tokens) ([]byte, error) {
	data, err := os.ReadFile(s.path)
	if err != nil {
		return nil, err
	}
	config, err := kubeconfig.Decode(data)
	if err != nil {
		return nil, err
	}
	user := config.AuthInfos[s.user]
	if user == nil || user.AuthProvider == nil || user.AuthProvider.Config == nil {
		return nil, fmt.Errorf("%s no longer has the OIDC user %q", s.path, s.user)
	}
	settings := user.AuthProvider.Config
	inFile := credential.Tokens{ID: settings["id-token"], Refresh: settings["refresh-token"]}
	if inFile != s.saved {
		// Another task has saved them, or a new login has replaced them.
		return nil, nil
	}
	settings["id-token"] = tokens.ID
	settings["refresh-token"] = tokens.Refresh
	return clientcmd.Write(*config)
}
