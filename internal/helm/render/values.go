package render

import (
	"cmp"

	chart3 "helm.sh/helm/v3/pkg/chart"
	chartutil3 "helm.sh/helm/v3/pkg/chartutil"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"kubeplay/internal/base/nested"
)

// Coalesce returns the values that templates see: the given ones over the defaults of the chart and its subcharts.
// It uses Helm 3.19's code, since later versions treat a null differently (helm/helm#32132, helm/helm#32530).
func Coalesce(chart *chartv2.Chart, given map[string]any) (map[string]any, error) {
	return chartutil3.CoalesceValues(defaultsOf(chart), given)
}

// defaultsOf returns a Helm 3 chart that has only the names and default values of the chart and its subcharts.
func defaultsOf(chart *chartv2.Chart) *chart3.Chart {
	defaults := &chart3.Chart{Metadata: &chart3.Metadata{Name: chart.Name()}, Values: chart.Values}
	for _, subchart := range chart.Dependencies() {
		defaults.AddDependency(defaultsOf(subchart))
	}
	return defaults
}

// Reuse returns the given values over an earlier revision's, as Helm 3.19 stores them: a null removes the earlier key.
func Reuse(given, earlier map[string]any) map[string]any {
	return chartutil3.CoalesceTables(copyValues(given), copyValues(earlier))
}

// Overlay returns the given values over an earlier revision's. Unlike Reuse, it keeps every null.
func Overlay(given, earlier map[string]any) map[string]any {
	return chartutil3.MergeTables(copyValues(given), copyValues(earlier))
}

func copyValues(values map[string]any) map[string]any { return nested.Copy(values).(map[string]any) }

// withSubchartTables returns the values with a table for each subchart. Only then does Helm 4 let a parent's null
// remove a subchart's default before it reads the conditions that enable subcharts.
func withSubchartTables(chart *chartv2.Chart, given map[string]any) map[string]any {
	values := copyValues(given)
	for _, subchart := range chart.Dependencies() {
		for _, dependency := range chart.Metadata.Dependencies {
			key := cmp.Or(dependency.Alias, dependency.Name)
			value, isGiven := values[key]
			table, isTable := value.(map[string]any)
			if dependency.Name == subchart.Name() && (isTable || !isGiven) {
				values[key] = withSubchartTables(subchart, table)
			}
		}
	}
	return values
}
