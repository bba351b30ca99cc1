package helm

import (
	"maps"

	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
)

// helm3Values returns the values that Helm 3 gave templates. Unlike Helm 4, it kept the nulls among a chart's defaults.
func helm3Values(chart *chartv2.Chart, given map[string]any) (map[string]any, error) {
	merged, err := commonutil.MergeValues(chart, given)
	if err != nil {
		return nil, err
	}
	dropChartNulls(chart, merged, given)
	return merged, nil
}

func dropChartNulls(chart *chartv2.Chart, merged, given map[string]any) {
	own := maps.Clone(chart.Values)
	for _, subchart := range chart.Dependencies() {
		name := subchart.Name()
		// To a subchart, its parent's defaults are given values.
		inherited := commonutil.MergeTables(copyValues(table(given[name])), copyValues(table(own[name])))
		dropChartNulls(subchart, table(merged[name]), inherited)
		delete(own, name)
	}
	dropNulled(merged, given, own)
}

// dropNulled removes each default for which a null is given.
func dropNulled(merged, given, defaults map[string]any) {
	for key, fallback := range defaults {
		if value, isGiven := given[key]; isGiven && value == nil {
			delete(merged, key)
		} else {
			dropNulled(table(merged[key]), table(value), table(fallback))
		}
	}
}

// table returns nil for a value that is no table.
func table(value any) map[string]any {
	entries, _ := value.(map[string]any)
	return entries
}
