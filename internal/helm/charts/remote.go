package charts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"helm.sh/helm/v4/pkg/downloader"
	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/registry"
	"helm.sh/helm/v4/pkg/repo/v1"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm/fetch"
	"kubeplay/internal/helm/repos"
	"kubeplay/internal/redact"
)

const defaultTimeout = 2 * time.Minute

// network returns the clients for this source's downloads.
func (s Source) network(ctx context.Context) *fetch.Network {
	network := fetch.New(ctx, cmp.Or(max(s.Timeout, 0), defaultTimeout))
	network.Insecure = s.InsecureSkipTLSVerify
	network.PlainHTTP = s.PlainHTTP
	return network
}

// download returns the archive of a remote chart. It bypasses Helm's content cache, which trusts the digest in an index
// and so can serve a stale chart.
func (s Source) download(ctx context.Context) ([]byte, error) {
	network := s.network(ctx)
	finder := downloader.ChartDownloader{
		Out:              io.Discard,
		Getters:          network.Getters(),
		Options:          []getter.Option{getter.WithAcceptHeader("application/gzip,application/octet-stream")},
		RepositoryConfig: network.Settings.RepositoryConfig,
		RepositoryCache:  network.Settings.RepositoryCache,
	}
	ref, predictedOptions, err := s.resolveRef(finder.Getters)
	if err != nil {
		return nil, err
	}
	if registry.IsOCI(ref) {
		client, closeClient, err := network.Registry()
		if err != nil {
			return nil, err
		}
		defer closeClient()
		finder.RegistryClient = client
		finder.Options = append(finder.Options, getter.WithRegistryClient(client))
	}
	_, address, err := finder.ResolveChartVersion(ref, s.Version)
	if err != nil {
		return nil, err
	}
	fetcher, err := finder.Getters.ByScheme(address.Scheme)
	if err != nil {
		return nil, err
	}
	if !registry.IsOCI(ref) {
		finder.Options = append(finder.Options, predictedOptions...)
	}
	data, err := fetcher.Get(address.String(), finder.Options...)
	if err != nil {
		return nil, redact.Error(err, ref)
	}
	return data.Bytes(), nil
}

// resolveRef returns the chart's URL from the index of RepoURL or of a predicted repository, or else Ref itself.
// The options are for a download from a predicted repository.
func (s Source) resolveRef(getters getter.Providers) (string, []getter.Option, error) {
	predicted, err := s.predictedRepository()
	switch {
	case err != nil:
		return "", nil, err
	case predicted != nil:
		return s.findInPredicted(predicted, getters)
	case s.RepoURL == "":
		return s.Ref, nil, nil
	}
	address, err := s.findInRepoURL(getters)
	return address, nil, err
}

// findInRepoURL returns the chart's URL from the index of RepoURL.
func (s Source) findInRepoURL(getters getter.Providers) (string, error) {
	found, err := repo.FindChartInRepoURL(s.RepoURL, s.Ref, getters,
		repo.WithChartVersion(s.Version), repo.WithInsecureSkipTLSVerify(s.InsecureSkipTLSVerify))
	if err != nil {
		return "", err
	}
	repository, err := url.Parse(s.RepoURL)
	if err != nil {
		return "", err
	}
	chart, err := url.Parse(found)
	if err != nil {
		return "", err
	}
	// An index may give absolute URLs. The credentials are sent only to the repository's own server.
	if chart.User == nil && chart.Scheme == repository.Scheme && chart.Host == repository.Host {
		chart.User = repository.User
	}
	return chart.String(), nil
}

// updateRepositories does what `helm repo update` does. A failure is an error for the repository that the chart comes
// from, and a warning for any other. It needs no lock, since the SDK replaces each index atomically.
func (s Source) updateRepositories(ctx context.Context) error {
	network := s.network(ctx)
	file, err := repo.LoadFile(network.Settings.RepositoryConfig)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	// The entry on disk is out of date for a repository that an earlier task would have changed.
	file.Repositories = slices.DeleteFunc(file.Repositories, func(entry *repo.Entry) bool {
		if entry == nil {
			return true
		}
		_, isPredicted := repos.Predicted(s.Facts, entry.Name)
		return isPredicted
	})
	getters := network.Getters()
	failures := make([]error, len(file.Repositories))
	var updates sync.WaitGroup
	for i, entry := range file.Repositories {
		updates.Go(func() {
			_, failures[i] = fetch.WithContext(ctx, func() (string, error) {
				repository, err := repo.NewChartRepository(entry, getters)
				if err != nil {
					return "", err
				}
				repository.CachePath = network.Settings.RepositoryCache
				return repository.DownloadIndexFile()
			})
		})
	}
	updates.Wait()
	if err := ctx.Err(); err != nil {
		return err
	}
	for i, entry := range file.Repositories {
		if failures[i] == nil {
			continue
		}
		err := redact.Error(fmt.Errorf("Unable to get an update from the %q chart repository: %w", entry.Name, failures[i]), entry.URL)
		if s.RepoURL == "" && strings.HasPrefix(s.Ref, entry.Name+"/") {
			return err
		}
		notice.Warn(ctx, "%s", err)
	}
	return nil
}
