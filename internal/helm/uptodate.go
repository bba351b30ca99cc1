package helm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/helm/render"
)

// isUpToDate reports whether the last revision was made from the desired chart, values and post-renderer.
// Helm stores neither subcharts nor the post-renderer. So a post-renderer, and the subcharts of a revision that
// another tool made, are compared by their output. It returns an error if that comparison cannot tell.
func (s *Session) isUpToDate(ctx context.Context, plan Plan, desired Desired) (bool, error) {
	if !sameStoredInput(plan, desired) {
		return false, nil
	}
	recorded, isOurs := recordedSource(plan.Last)
	if isOurs && recorded != sourceOf(plan.chart, desired) {
		return false, nil
	}
	comparison := outputComparison{desired: desired, last: plan.Last, lookup: s.lookup()}
	hasSubcharts := len(plan.chart.Dependencies()) > 0 || subchartOutputOf(plan.Last) != ""
	switch {
	case desired.PostRenderer != nil:
		comparison.output = outputOf
	case !isOurs && hasSubcharts:
		comparison.output = subchartOutputOf
	default:
		return true, nil
	}
	job, err := s.withCapabilities(plan.job)
	if err != nil {
		return false, err
	}
	equal, err := comparison.equal(ctx, job)
	if err != nil {
		return false, fmt.Errorf("release %q has the same chart and values, but its subcharts or post-renderer cannot be checked "+
			"for changes: %w\nFix the cause. If the chart renders in an upgrade, changing a value also skips this check", desired.Name, err)
	}
	return equal, nil
}

// sameStoredInput reports whether the plan has the values and the chart files that the last revision stores.
func sameStoredInput(plan Plan, desired Desired) bool {
	values := plan.job.Values
	reusesValues := !desired.ResetValues && (desired.ReuseValues || desired.ResetThenReuseValues)
	if reusesValues {
		// Helm stores a reused null in one upgrade and drops it in the next. Overlay keeps it, so that this is no change.
		values = render.Overlay(desired.Values, plan.Last.Config)
	}
	// reuse_values replaces the chart's defaults with the last revision's values, so they cannot be compared then.
	withDefaults := plan.job.Defaults == nil
	return sameValues(values, plan.Last.Config) &&
		nested.SameJSON(storedContent(plan.chart, withDefaults), storedContent(plan.Last.Chart, withDefaults))
}

// outputOf returns a revision's manifest followed by its hooks.
func outputOf(r *Release) string { return r.Manifest + "\n" + hookManifests(r) }

// subchartOutputOf returns the part of outputOf that comes from subcharts.
// It goes by Helm's "# Source:" lines, each of which may be followed by several documents.
func subchartOutputOf(r *Release) string {
	const heading = "---\n# Source: "
	var output strings.Builder
	for section := range strings.SplitSeq(outputOf(r), heading) {
		if _, inChart, _ := strings.Cut(section, "/"); strings.HasPrefix(inChart, "charts/") {
			output.WriteString(heading + section)
		}
	}
	return output.String()
}

// storedContent returns the parts of a chart that a revision stores, in a form that can be compared as JSON.
func storedContent(chart *chartv2.Chart, withDefaults bool) map[string]any {
	content := map[string]any{
		"metadata": chart.Metadata,
		"files":    filesOf(slices.Concat(chart.Templates, chart.Files)),
		"schema":   string(chart.Schema),
	}
	if chart.Lock != nil {
		content["lock"] = chart.Lock.Digest
	}
	if withDefaults && len(chart.Values) > 0 {
		content["values"] = chart.Values
	}
	return content
}

// sameValues reports whether two sets of values are equal as JSON. A nil map equals an empty one.
func sameValues(a, b map[string]any) bool { return len(a)+len(b) == 0 || nested.SameJSON(a, b) }
