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

func (s Source) readFolder(ctx context.Context) (*chartv2.Chart, error) {
	folder, err := filepath.Abs(s.Ref)
	if err != nil {
		return nil, err
	}
	// No task may read a chart whose dependencies are being replaced.
	waiting, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	unlock, err := file.LockDirectory(waiting, folder, s.DependencyUpdate && !s.DryRun)
	if err != nil {
		return nil, fmt.Errorf("stopped waiting for other tasks to finish with %s: %w", folder, err)
	}
	defer unlock()
	loaded, err := loader.LoadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("cannot load the chart in %s: %w", folder, err)
	}
	if !s.DependencyUpdate || len(loaded.Metadata.Dependencies) == 0 || s.OnlyIfMissing && checkDependencies(loaded) == nil {
		return loaded, nil
	}
	if s.DryRun {
		root, err := os.MkdirTemp("", "kubeplay-chart-")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(root) }()
		if err := mirror(root, folder, loaded); err != nil {
			return nil, err
		}
		folder = filepath.Join(root, folder)
	}
	if err := s.updateDependencies(ctx, folder); err != nil {
		return nil, fmt.Errorf("cannot update the dependencies of %s: %w", s.Ref, err)
	}
	return loader.LoadDir(folder)
}

func (s Source) updateDependencies(ctx context.Context, folder string) error {
	network := s.network(ctx)
	client, done, err := network.Registry()
	if err != nil {
		return err
	}
	defer done()
	manager := downloader.Manager{
		Out:              io.Discard,
		ChartPath:        folder,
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

// mirror copies a chart, and those that it names by a relative path, to the same paths under root.
func mirror(root, folder string, loaded *chartv2.Chart) error {
	for _, dependency := range loaded.Metadata.Dependencies {
		path, local := strings.CutPrefix(dependency.Repository, "file://")
		if !local || filepath.IsAbs(path) {
			continue
		}
		path = filepath.Join(folder, path)
		neighbour, err := loader.LoadDir(path)
		if err != nil {
			return fmt.Errorf("cannot load the dependency in %s: %w", path, err)
		}
		if err := writeFiles(filepath.Join(root, path), neighbour); err != nil {
			return err
		}
	}
	return writeFiles(filepath.Join(root, folder), loaded)
}

func writeFiles(folder string, loaded *chartv2.Chart) error {
	for _, file := range loaded.Raw {
		path := filepath.Join(folder, file.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, file.Data, 0o600); err != nil {
			return err
		}
	}
	return nil
}
