package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"k8s.io/client-go/tools/clientcmd"

	"kubeplay/internal/cluster/credential"
	"kubeplay/internal/notice"
)

// tokenSaver writes refreshed OIDC tokens back to the kubeconfig that they came from.
type tokenSaver struct {
	// path is empty for an inline or vaulted kubeconfig, which must not reach the disk.
	path, user string

	mu    sync.Mutex
	saved credential.Tokens
}

// rewriting keeps two tasks that save different users of one file from undoing each other.
var rewriting sync.Mutex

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
	if err := s.rewrite(tokens); err != nil {
		notice.Warn(ctx, "`persist_config` could not save the refreshed OIDC tokens: %v", err)
	}
	s.saved = tokens
}

func (s *tokenSaver) rewrite(tokens credential.Tokens) error {
	if s.path == "" {
		return errors.New("the kubeconfig is inline or vaulted")
	}
	rewriting.Lock()
	defer rewriting.Unlock()
	path, err := filepath.EvalSymlinks(s.path)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path) //nolint:gosec // The user's own kubeconfig.
	if err != nil {
		return err
	}
	config, err := decodeKubeconfig(data)
	if err != nil {
		return err
	}
	user := config.AuthInfos[s.user]
	if user == nil || user.AuthProvider == nil || user.AuthProvider.Config == nil {
		return fmt.Errorf("%s no longer has the OIDC user %q", path, s.user)
	}
	settings := user.AuthProvider.Config
	if (credential.Tokens{ID: settings["id-token"], Refresh: settings["refresh-token"]}) != s.saved {
		// Another task has saved them, or a new login has replaced them.
		return nil
	}
	settings["id-token"], settings["refresh-token"] = tokens.ID, tokens.Refresh
	if data, err = clientcmd.Write(*config); err != nil {
		return err
	}
	return replaceFile(path, data)
}

// replaceFile keeps the file's mode and owner, and leaves either the old content or the new.
func replaceFile(path string, data []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if owner, ok := info.Sys().(*syscall.Stat_t); ok {
		// Only root may give a file away; anyone else becomes its owner.
		_ = file.Chown(int(owner.Uid), int(owner.Gid))
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Chmod(info.Mode().Perm()), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
