package helm

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/action"
	chartcommon "helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

// prepare returns the chart and the values as Helm would store them, in an upgrade from last if that is not nil.
func (w Wanted) prepare(last *Release) (*chartv2.Chart, map[string]any, error) {
	chart, err := w.LoadChart()
	if err != nil {
		return nil, nil, err
	}
	values := copyValues(w.Values)
	switch {
	case last == nil || w.ResetValues:
	case w.ReuseValues:
		if chart.Values, err = commonutil.CoalesceValues(last.Chart, last.Config); err != nil {
			return nil, nil, err
		}
		values = commonutil.CoalesceTables(values, copyValues(last.Config))
	case w.ResetThenReuseValues:
		values = commonutil.CoalesceTables(values, copyValues(last.Config))
	case len(values) == 0:
		values = copyValues(last.Config)
	}
	return chart, values, chartutil.ProcessDependencies(chart, values)
}

func copyValues(values map[string]any) map[string]any {
	copied := make(map[string]any, len(values))
	for key, value := range values {
		copied[key] = copyValue(value)
	}
	return copied
}

func copyValue(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return copyValues(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = copyValue(item)
		}
		return items
	}
	return value
}

// render is the SDK's own rendering, which it does not export, with any revision and replaced template functions.
func (s *Session) render(ctx context.Context, chart *chartv2.Chart, values map[string]any, wanted Wanted,
	options chartcommon.ReleaseOptions, functions template.FuncMap,
) (manifest, hooks string, err error) {
	capabilities, err := s.capabilities()
	if err != nil {
		return "", "", err
	}
	if needs := chart.Metadata.KubeVersion; needs != "" && !chartutil.IsCompatibleRange(needs, capabilities.KubeVersion.String()) {
		return "", "", fmt.Errorf("chart requires kubeVersion: %s which is incompatible with Kubernetes %s", needs, capabilities.KubeVersion.Version)
	}
	scope, err := commonutil.ToRenderValuesWithSchemaValidation(chart, copyValues(values), options, capabilities, wanted.SkipSchemaValidation)
	if err != nil {
		return "", "", err
	}
	if wanted.likeHelm3 {
		old, err := helm3Values(chart, values)
		if err != nil {
			return "", "", err
		}
		scope["Values"] = chartcommon.Values(old)
	}
	renderer := engine.New(s.access.config)
	renderer.CustomTemplateFuncs = functions
	files, err := renderer.RenderWithContext(ctx, chart, scope)
	if err != nil {
		return "", "", err
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	sortedHooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return "", "", err
	}
	text := &bytes.Buffer{}
	for _, m := range manifests {
		fmt.Fprintf(text, "---\n# Source: %s\n%s\n", m.Name, m.Content)
	}
	if wanted.PostRenderer != nil && len(manifests) > 0 {
		if text, err = wanted.PostRenderer.Run(text); err != nil {
			return "", "", fmt.Errorf("error while running post render on manifests: %w", err)
		}
	}
	return text.String(), hookManifests(&Release{Hooks: sortedHooks}), nil
}

func hookManifests(r *Release) string {
	var text strings.Builder
	for _, hook := range r.Hooks {
		text.WriteString("---\n" + hook.Manifest + "\n")
	}
	return text.String()
}

func (s *Session) capabilities() (*chartcommon.Capabilities, error) {
	if s.known != nil {
		return s.known, nil
	}
	server := s.access.discovery
	version, err := server.ServerVersion()
	if err != nil {
		return nil, err
	}
	apis, err := action.GetVersionSet(server)
	if err != nil {
		return nil, err
	}
	s.known = &chartcommon.Capabilities{
		APIVersions: apis,
		KubeVersion: chartcommon.KubeVersion{Version: version.GitVersion, Major: version.Major, Minor: version.Minor},
		HelmVersion: chartcommon.DefaultCapabilities.HelmVersion,
	}
	return s.known, nil
}
