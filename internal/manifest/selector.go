package manifest

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
)

// ParseSelector joins label selectors, all of which must match. Blank ones add nothing, so a caller
// that deletes must check Empty: an empty selector matches every object.
func ParseSelector(selectors []string) (labels.Selector, error) {
	joined := labels.NewSelector()
	for _, selector := range selectors {
		requirements, err := labels.ParseToRequirements(selector)
		if err != nil {
			return nil, fmt.Errorf("label_selectors: %q is not a selector such as app=web, tier!=db, 'env in (a, b)' or !legacy: %w", selector, err)
		}
		joined = joined.Add(requirements...)
	}
	return joined, nil
}
