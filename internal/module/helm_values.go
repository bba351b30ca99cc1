package module

import (
	"fmt"

	"kubeplay/internal/helm/charts"
)

// helmValuesOptions are those of the doc fragment kubeplay.core.helm_values.
type helmValuesOptions struct {
	ReleaseValues map[string]any   `option:"release_values"`
	SetValues     []map[string]any `option:"set_values"`
	ValuesFiles   []string         `option:"values_files"`
}

func (o helmValuesOptions) values(t *task) (charts.Values, error) {
	values := charts.Values{Files: o.ValuesFiles, Inline: o.ReleaseValues, ReadFile: t.readFile}
	for _, path := range o.ValuesFiles {
		t.mask.Path(path)
	}
	for i, item := range o.SetValues {
		text, isText := item["value"].(string)
		if !isText {
			return values, fmt.Errorf("item %d of set_values needs a value that is a string, such as \"replicas=2\"", i+1)
		}
		set := charts.SetValue{Value: text}
		if kind := item["value_type"]; kind != nil {
			set.Type = fmt.Sprint(kind)
		}
		if set.Type == "" || set.Type == "raw" {
			set.Value = charts.Unquote(text)
		}
		values.Set = append(values.Set, set)
	}
	return values, nil
}
