package repos

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"helm.sh/helm/v4/pkg/cli"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"kubeplay/internal/base/file"
)

// Login is what is stored for a registry; the zero value stands for none.
type Login = auth.Credential

// LogIn checks a login with the registry and stores it. It returns the login that was stored before.
// A dry run only reads the stored login and checks the TLS settings: it does not contact the registry.
func (r Registry) LogIn(ctx context.Context, login Login) (before Login, err error) {
	ctx, cancel := r.withTimeout(ctx)
	defer cancel()
	path := cli.New().RegistryConfig
	key := r.key()
	stored, err := findLogin(ctx, path, key)
	if err != nil {
		return before, err
	}
	if r.DryRun {
		_, err := r.tlsConfig()
		return stored.login, err
	}
	if err := r.verify(ctx, login); err != nil || stored.login == login {
		return stored.login, err
	}
	err = withLock(ctx, path, func() error {
		stored, err = findLogin(ctx, path, key)
		if err != nil || stored.login == login {
			return err
		}
		return stored.store.Put(ctx, key, login)
	})
	return stored.login, err
}

// LogOut removes the registry's stored login, under every spelling of its address, and returns that login.
// The login is empty if none was stored. A dry run removes nothing.
func (r Registry) LogOut(ctx context.Context) (before Login, err error) {
	ctx, cancel := r.withTimeout(ctx)
	defer cancel()
	path := cli.New().RegistryConfig
	key := r.key()
	stored, err := findLogin(ctx, path, key)
	if err != nil || r.DryRun || stored.login == (Login{}) {
		return stored.login, err
	}
	err = withLock(ctx, path, func() error {
		stored, err = findLogin(ctx, path, key)
		if err != nil || stored.login == (Login{}) {
			return err
		}
		for _, spelling := range append(stored.otherKeys, key) {
			if err := stored.store.Delete(ctx, spelling); err != nil {
				return err
			}
		}
		return nil
	})
	return stored.login, err
}

func (r Registry) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("no response within %s", r.Timeout))
}

// key returns the name under which the login is stored. That is the host, except that Docker Hub's is a URL.
func (r Registry) key() string {
	return credentials.ServerAddressFromHostname(credentials.ServerAddressFromRegistry(r.Host))
}

// storedLogin is a registry's current login, and where it is kept.
type storedLogin struct {
	login     Login
	store     credentials.Store // the file, or the credential helper that it names; either writes as Helm does
	otherKeys []string          // older spellings, such as https://HOST, which Helm would go on using
}

// findLogin reads the login for key from the registry config at path. A missing file holds no login.
func findLogin(ctx context.Context, path, key string) (stored storedLogin, err error) {
	data, _, err := file.ReadForRewrite(path)
	if err != nil {
		return stored, err
	}
	damaged := invalidFileError(path, "file of registry logins")
	var config *struct {
		Auths map[string]credentialEntry `json:"auths"`
	}
	if len(bytes.TrimSpace(data)) > 0 {
		if json.Unmarshal(data, &config) != nil || config == nil {
			return stored, damaged
		}
		for address, entry := range config.Auths {
			isThisRegistry := address == key || hostOf(address) == key
			if len(entry.Auth) == 0 || !isThisRegistry {
				continue
			}
			if !bytes.Contains(entry.Auth, []byte(":")) {
				return stored, damaged // The library's error would quote it.
			}
			if address != key {
				stored.otherKeys = append(stored.otherKeys, address)
			}
		}
	}
	options := credentials.StoreOptions{AllowPlaintextPut: true, DetectDefaultNativeStore: true}
	stored.store, err = credentials.NewStore(file.FollowLinks(path), options)
	if err != nil {
		return stored, damaged
	}
	stored.login, err = stored.store.Get(ctx, key)
	if err != nil {
		return stored, fmt.Errorf("cannot read the login through %s: %w", path, err)
	}
	return stored, nil
}

// credentialEntry is one entry under "auths" in the registry config.
type credentialEntry struct {
	Auth []byte `json:"auth"` // USER:PASSWORD, which JSON has in base64
}
