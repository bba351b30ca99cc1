// Package charts finds a chart wherever Helm would, and prepares the values and the post-renderer that go with it.
package charts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/action"
	anychart "helm.sh/helm/v4/pkg/chart"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"kubeplay/internal/helm/repos"
	"kubeplay/internal/redact"
)

// Source says where a chart is.
type Source struct {
	// Ref is a directory, an archive, a URL, an OCI reference, repo/name, or a name in RepoURL.
	Ref, RepoURL, Version string

	DependencyUpdate, UpdateRepoCache, InsecureSkipTLSVerify, PlainHTTP bool

	// OnlyIfMissing limits DependencyUpdate to a chart that lacks one of its dependencies.
	OnlyIfMissing bool
	// DryRun updates dependencies in a copy of the chart's directory.
	DryRun bool
	// Timeout limits each download; zero means two minutes.
	Timeout time.Duration
	// Facts holds the repositories that the earlier tasks of a --check run would have added. It may be nil.
	Facts repos.Facts
}

// Chart is a chart's files, in memory.
type Chart struct {
	Files []*common.File
	// HasDependencies says whether Chart.yaml lists any.
	HasDependencies bool
}

// Open finds or downloads the chart. Credentials in a URL are masked in its errors.
func Open(ctx context.Context, source Source) (*Chart, error) {
	source.Ref = strings.TrimSpace(source.Ref)
	source.Version = strings.TrimSpace(source.Version)
	loaded, err := source.read(ctx)
	if err != nil {
		return nil, redact.Error(err, source.Ref, source.RepoURL)
	}
	return &Chart{Files: loaded.Raw, HasDependencies: len(loaded.Metadata.Dependencies) > 0}, nil
}

// Load parses the files, and checks that the chart can be installed and has its dependencies.
// Each call returns a fresh copy, since the SDK alters the charts that it renders.
func (c *Chart) Load() (*chartv2.Chart, error) {
	files := make([]*archive.BufferedFile, len(c.Files))
	for i, file := range c.Files {
		files[i] = &archive.BufferedFile{Name: file.Name, ModTime: file.ModTime, Data: file.Data}
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return nil, err
	}
	if kind := loaded.Metadata.Type; kind != "" && kind != "application" {
		return nil, fmt.Errorf("%s charts are not installable", kind)
	}
	if err := checkDependencies(loaded); err != nil {
		return nil, fmt.Errorf("An error occurred while checking for chart dependencies. Set dependency_update to fetch them: %w", err)
	}
	return loaded, nil
}

// checkDependencies returns an error if a dependency in Chart.yaml is missing from the charts directory.
func checkDependencies(loaded *chartv2.Chart) error {
	var needed []anychart.Dependency
	for _, dependency := range loaded.Metadata.Dependencies {
		needed = append(needed, dependency)
	}
	return action.CheckDependencies(loaded, needed)
}

// read loads the chart from a directory or an archive if Ref is a local path, and otherwise downloads it.
// With UpdateRepoCache it first updates the repositories' indexes.
func (s Source) read(ctx context.Context) (*chartv2.Chart, error) {
	if s.Ref == "" {
		return nil, errors.New("chart_ref is empty")
	}
	for _, address := range []string{s.Ref, s.RepoURL} {
		if err := redact.CheckURL(address); err != nil {
			return nil, err
		}
	}
	if s.UpdateRepoCache {
		if err := s.updateRepositories(ctx); err != nil {
			return nil, err
		}
	}
	if s.RepoURL == "" {
		info, err := os.Stat(s.Ref)
		switch {
		case err == nil && info.IsDir():
			return s.readDirectory(ctx)
		case err == nil && info.Mode().IsRegular():
			return loader.LoadFile(s.Ref)
		case err == nil:
			return nil, fmt.Errorf("path %q is neither a directory nor an archive", s.Ref)
		case errors.Is(err, os.ErrPermission):
			return nil, err
		case filepath.IsAbs(s.Ref) || strings.HasPrefix(s.Ref, "."):
			return nil, fmt.Errorf("path %q not found", s.Ref)
		}
	}
	data, err := s.download(ctx)
	if err != nil {
		return nil, err
	}
	loaded, err := loader.LoadArchive(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid chart archive: %w", s.Ref, err)
	}
	return loaded, nil
}
