package helmcli

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

// Pull says what `helm pull` should leave in Destination.
type Pull struct {
	Ref, Version, Destination string
	Untar, Provenance, Force  bool
	Verify, DryRun            bool
}

// Run pulls the chart into Destination, unless it is there already. command is the `helm pull` to run.
// It is pointed at a staging directory, since Helm leaves a chart that failed verification, which the next run would accept.
func (p Pull) Run(ctx context.Context, command *Command) (output Output, changed bool, err error) {
	present := !p.Force && p.isPresent()
	// With Verify, a chart that is present is pulled again, since it may never have been verified.
	if p.DryRun || present && !p.Verify {
		return Output{}, !present, nil
	}
	var staging string
	err = os.MkdirAll(p.Destination, 0o755)
	if err == nil {
		staging, err = os.MkdirTemp(p.Destination, ".pull-")
	}
	if err != nil {
		output, err = Failure(fmt.Errorf("destination must be a directory that can be written: %w", err))
		return output, false, err
	}
	defer os.RemoveAll(staging)
	staging = filepath.Clean(staging)
	output, err = command.Option("--destination", staging).Run(ctx, staging, p.Destination)
	if err != nil {
		return output, false, err
	}
	changed, err = p.moveToDestination(staging)
	if err != nil {
		output, err = Failure(err)
	}
	return output, changed || !present && err == nil, err
}

// Name returns the chart's name, as far as its reference tells.
func (p Pull) Name() string {
	name, _, _ := strings.Cut(strings.ReplaceAll(path.Base(p.Ref), "@", ":"), ":")
	return strings.TrimSuffix(strings.TrimSuffix(name, ".tgz"), "-"+p.Version)
}

// isPresent reports whether the destination holds exactly the requested version.
func (p Pull) isPresent() bool {
	same := func(version string) bool {
		return p.Version != "" && strings.TrimPrefix(version, "v") == strings.TrimPrefix(p.Version, "v")
	}
	if p.Untar {
		return same(versionIn(filepath.Join(p.Destination, p.Name())))
	}
	bare := strings.TrimPrefix(p.Version, "v")
	// An OCI tag has _ in place of +.
	for _, version := range []string{bare, "v" + bare, strings.ReplaceAll(bare, "+", "_")} {
		archive := filepath.Join(p.Destination, p.Name()+"-"+version+".tgz")
		if chart, err := loader.LoadFile(archive); err == nil && same(chart.Metadata.Version) {
			return !p.Provenance || exists(archive+".prov")
		}
	}
	return false
}

// moveToDestination moves what Helm fetched into staging to the destination, and reports whether any file differed.
// Before it moves an unpacked chart, it deletes the one in its place if that has another version, or if Force is set.
func (p Pull) moveToDestination(staging string) (changed bool, err error) {
	err = filepath.WalkDir(staging, func(from string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		to := filepath.Join(p.Destination, strings.TrimPrefix(from, staging))
		if entry.IsDir() {
			if filepath.Dir(from) == staging && exists(filepath.Join(from, chartutil.ChartfileName)) {
				return p.clearOldChart(to, from)
			}
			return nil
		}
		fetched, err := os.ReadFile(from)
		if err != nil {
			return err
		}
		if existing, err := os.ReadFile(to); err == nil && bytes.Equal(existing, fetched) {
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
			return err
		}
		changed = true
		return os.Rename(from, to)
	})
	return changed, err
}

// clearOldChart removes the chart in dir if it has another version or Force is set, so that its files do not mix with
// the fetched ones. It returns an error if dir is not a chart, or if neither Version nor Force says what to do.
func (p Pull) clearOldChart(dir, fetched string) error {
	switch {
	case !exists(dir):
		return nil
	case !exists(filepath.Join(dir, chartutil.ChartfileName)):
		return fmt.Errorf("failed to untar: a file or directory with the name %s already exists, "+
			"and is not a chart; choose another destination", dir)
	case p.Force:
		return os.RemoveAll(dir)
	case p.Version == "":
		return fmt.Errorf("failed to untar: a file or directory with the name %s already exists; "+
			"set chart_version to keep it, or force to replace it", dir)
	case versionIn(dir) != versionIn(fetched):
		return os.RemoveAll(dir)
	}
	return nil
}

// versionIn returns the version of the chart in a directory, or "" if it holds none.
func versionIn(dir string) string {
	chart, err := chartutil.LoadChartfile(filepath.Join(dir, chartutil.ChartfileName))
	if err != nil {
		return ""
	}
	return chart.Version
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
