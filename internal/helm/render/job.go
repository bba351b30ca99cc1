// Package render turns a chart into manifests as Helm 3.19 does, in a child process with limits on time and memory.
package render

import (
	"fmt"
	"strings"

	chartutil3 "helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"kubeplay/internal/helm/charts"
)

// Job is the input of one rendering.
type Job struct {
	Chart  *charts.Chart
	Values map[string]any
	// Defaults, unless nil, replace the chart's own values. reuse_values needs that.
	Defaults             map[string]any
	Release              common.ReleaseOptions
	KubeVersion          common.KubeVersion
	APIVersions          []string
	SkipSchemaValidation bool

	// Random restricts the chart's random functions, for a rendering that is only compared.
	Random Random
	// SkipKubeVersionCheck renders a chart whose kubeVersion excludes the cluster, for a rendering that is only compared.
	SkipKubeVersionCheck bool
	// Helm4Nulls merges the values as Helm 4 does.
	Helm4Nulls bool
}

// Load returns the chart as a release stores it: without its disabled subcharts, and with the values that it imports.
func (j Job) Load() (*chartv2.Chart, error) {
	chart, err := j.Chart.Load()
	if err != nil {
		return nil, err
	}
	if j.Defaults != nil {
		chart.Values = copyValues(j.Defaults)
	}
	return chart, chartutil.ProcessDependencies(chart, withSubchartTables(chart, j.Values))
}

// Document is one YAML document, and the path of the template that gave it.
type Document struct{ Source, Text string }

// Output is a rendered chart.
type Output struct {
	// Documents are in the order in which they are installed.
	Documents []Document
	Hooks     []*releasev1.Hook
	Notes     string
}

// Manifest joins documents into the text that a release stores, and that a post-renderer gets.
func Manifest(documents ...Document) string {
	var text strings.Builder
	for _, document := range documents {
		fmt.Fprintf(&text, "---\n# Source: %s\n%s\n", document.Source, document.Text)
	}
	return text.String()
}

// HookDocuments returns the documents of hooks.
func HookDocuments(hooks []*releasev1.Hook) []Document {
	documents := make([]Document, len(hooks))
	for i, hook := range hooks {
		documents[i] = Document{Source: hook.Path, Text: hook.Manifest}
	}
	return documents
}

// ParseKubeVersion parses a Kubernetes version as Helm 3 does.
func ParseKubeVersion(text string) (common.KubeVersion, error) {
	version, err := chartutil3.ParseKubeVersion(text)
	if err != nil {
		return common.KubeVersion{}, err
	}
	return common.KubeVersion{Version: version.Version, Major: version.Major, Minor: version.Minor}, nil
}
