package charts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/downloader"

	"kubeplay/internal/base/file"
)

const lockTimeout = 10 * time.Minute

// readDirectory loads the chart in the directory Ref, and holds a lock on the directory while it does.
// With DependencyUpdate it first updates the dependencies in that directory, or in a temporary copy for a dry run.
func (s Source) readDirectory(ctx context.Context) (*chartv2.Chart, error) {
	dir, err := filepath.Abs(s.Ref)
	if err != nil {
		return nil, err
	}
	// The lock is exclusive during an update, so that no task reads a chart whose dependencies are being replaced.
	lockCtx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	unlock, err := file.LockDirectory(lockCtx, dir, s.DependencyUpdate && !s.DryRun)
	if err != nil {
		return nil, fmt.Errorf("stopped waiting for other tasks to finish with %s: %w", dir, err)
	}
	defer unlock()
	loaded, err := loader.LoadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot load the chart in %s: %w", dir, err)
	}
	if !s.DependencyUpdate || len(loaded.Metadata.Dependencies) == 0 {
		return loaded, nil
	}
	if s.OnlyIfMissing && checkDependencies(loaded) == nil {
		return loaded, nil
	}
	if s.DryRun {
		root, err := os.MkdirTemp("", "kubeplay-chart-")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(root) }()
		if err := copyWithLocalDependencies(root, dir, loaded); err != nil {
			return nil, err
		}
		dir = filepath.Join(root, dir)
	}
	if err := s.updateDependencies(ctx, dir); err != nil {
		return nil, fmt.Errorf("cannot update the dependencies of %s: %w", s.Ref, err)
	}
	return loader.LoadDir(dir)
}

// updateDependencies does what `helm dependency update` does to the chart in dir.
func (s Source) updateDependencies(ctx context.Context, dir string) error {
	network := s.network(ctx)
	client, closeClient, err := network.Registry()
	if err != nil {
		return err
	}
	defer closeClient()
	manager := downloader.Manager{
		Out:              io.Discard,
		ChartPath:        dir,
		Getters:          network.Getters(),
		RegistryClient:   client,
		RepositoryConfig: network.Settings.RepositoryConfig,
		RepositoryCache:  network.Settings.RepositoryCache,
		ContentCache:     network.Settings.ContentCache,
	}
	err = manager.Update()
	if err == nil {
		return nil
	}
	// The SDK only prints why an index could not be fetched, and then reports that it is missing.
	for _, failure := range network.Failures() {
		if !strings.Contains(err.Error(), failure.Error()) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// copyWithLocalDependencies copies a chart, and the dependencies that it names by a relative path, to the same paths under root.
func copyWithLocalDependencies(root, dir string, loaded *chartv2.Chart) error {
	for _, dependency := range loaded.Metadata.Dependencies {
		path, isFile := strings.CutPrefix(dependency.Repository, "file://")
		if !isFile || filepath.IsAbs(path) {
			continue
		}
		path = filepath.Join(dir, path)
		local, err := loader.LoadDir(path)
		if err != nil {
			return fmt.Errorf("cannot load the dependency in %s: %w", path, err)
		}
		if err := writeFiles(filepath.Join(root, path), local); err != nil {
			return err
		}
	}
	return writeFiles(filepath.Join(root, dir), loaded)
}

// writeFiles writes a chart's files into dir.
func writeFiles(dir string, loaded *chartv2.Chart) error {
	for _, file := range loaded.Raw {
		path := filepath.Join(dir, file.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, file.Data, 0o600); err != nil {
			return err
		}
	}
	return nil
}
