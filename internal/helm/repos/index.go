package repos

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/helmpath"
	repo "helm.sh/helm/v4/pkg/repo/v1"

	"kubeplay/internal/helm/fetch"
	"kubeplay/internal/redact"
)

// index holds the contents of the files that Helm caches for a repository, by file name.
type index map[string][]byte

// cacheFiles returns the names of a repository's files in Helm's cache.
func cacheFiles(name string) []string {
	return []string{helmpath.CacheChartsFile(name), helmpath.CacheIndexFile(name)}
}

// fetchIndex downloads a repository's index within the time limit.
func fetchIndex(ctx context.Context, entry Entry, limit time.Duration) (index, error) {
	if strings.HasPrefix(entry.URL, "oci://") {
		return nil, errors.New("an OCI registry is not added as a repository: " +
			"give its oci:// URL as chart_ref, after helm_registry_auth if it needs a login")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no index within %s; request_timeout sets this limit", limit))
	defer cancel()
	fetched, err := fetch.WithContext(ctx, func() (index, error) { return download(fetch.New(ctx, limit+time.Second), entry) })
	if err != nil {
		return nil, fmt.Errorf("looks like %q is not a valid chart repository or cannot be reached: %w", redact.URL(entry.URL), err)
	}
	return fetched, nil
}

// download fetches the index through a temporary directory. It must not go into the cache yet, since another task may
// still register the same name for another URL.
func download(network *fetch.Network, entry Entry) (index, error) {
	repository, err := repo.NewChartRepository(&entry, network.Getters())
	if err != nil {
		return nil, err
	}
	repository.CachePath = filepath.Join(network.Settings.RepositoryCache, ".new-"+rand.Text())
	defer func() { _ = os.RemoveAll(repository.CachePath) }()
	if _, err := repository.DownloadIndexFile(); err != nil {
		return nil, err
	}
	fetched := index{}
	for _, name := range cacheFiles(entry.Name) {
		fetched[name], err = os.ReadFile(filepath.Join(repository.CachePath, name))
		if err != nil {
			return nil, err
		}
	}
	return fetched, nil
}

// store writes the files into the cache directory.
func (i index) store(cache string) error {
	for name, data := range i {
		if err := replaceFile(filepath.Join(cache, name), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// removeCachedIndex deletes a repository's files from the cache directory.
func removeCachedIndex(cache, name string) error {
	if strings.Contains(name, "/") {
		return nil // Only a manual edit gives such a name, and its path could lead out of the cache.
	}
	for _, file := range cacheFiles(name) {
		if err := os.Remove(filepath.Join(cache, file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
