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
	configfile "kubeplay/internal/cluster/kubeconfig"
)

// tokenSaver writes refreshed OIDC tokens back to the kubeconfig that they came from.
type tokenSaver struct {
	// path is empty for an inline or vaulted kubeconfig, which must not reach the disk.
	path, user string

	mu    sync.Mutex
	saved credential.Tokens
}

func newTokenSaver(o *Options, chosen choice, loaded credential.Tokens) *tokenSaver {
	saver := &tokenSaver{path: chosen.user.LocationOfOrigin, user: chosen.userName, saved: loaded}
	if _, vaulted := o.Files[saver.path]; vaulted {
		saver.path = ""
	}
	return saver
}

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

func (s *tokenSaver) rewrite(ctx context.Context, tokens credential.Tokens) error {
	if s.path == "" {
		return errors.New("the kubeconfig is inline or vaulted")
	}
	// The old refresh token may be spent, so the new one is saved even if the task has been cancelled.
	return configfile.Rewrite(context.WithoutCancel(ctx), s.path, configfile.KeepMode, func() ([]byte, error) { return s.withTokens(tokens) })
}

// withTokens returns the file's new content, or nil to leave it alone.
func (s *tokenSaver) withTokens(tokens credential.Tokens) ([]byte, error) {
	data, err := os.ReadFile(s.path)
	if err != nil {
		return nil, err
	}
	config, err := configfile.Decode(data)
	if err != nil {
		return nil, err
	}
	user := config.AuthInfos[s.user]
	if user == nil || user.AuthProvider == nil || user.AuthProvider.Config == nil {
		return nil, fmt.Errorf("%s no longer has the OIDC user %q", s.path, s.user)
	}
	settings := user.AuthProvider.Config
	if (credential.Tokens{ID: settings["id-token"], Refresh: settings["refresh-token"]}) != s.saved {
		// Another task has saved them, or a new login has replaced them.
		return nil, nil
	}
	settings["id-token"] = tokens.ID
	settings["refresh-token"] = tokens.Refresh
	return clientcmd.Write(*config)
}
