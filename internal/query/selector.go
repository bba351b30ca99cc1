package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// ParseSelector joins label selectors, all of which must match. Blank ones add nothing, so a caller
// that deletes must check Empty: an empty selector matches every object.
func ParseSelector(selectors []string) (labels.Selector, error) {
	joined := labels.NewSelector()
	for _, selector := range selectors {
		requirements, err := labels.ParseToRequirements(selector)
		if strings.ContainsRune(selector, 0) {
			// The library can treat a NUL as the end of the text, and so match more than was asked.
			err = errors.New("it holds a zero byte")
		}
		if err != nil {
			return nil, fmt.Errorf("label_selectors: %q is not a selector such as app=web, tier!=db, 'env in (a, b)' or !legacy: %w",
				selector, err)
		}
		joined = joined.Add(requirements...)
	}
	return joined, nil
}

// Select builds a Selection from a task's options. A name overrides the selectors, and ignored then reports whether there were
// any.
func Select(namespace, name string, labelSelectors, fieldSelectors []string) (s Selection, ignored bool, err error) {
	s = Selection{Namespace: namespace, Name: name}
	fields := slices.DeleteFunc(slices.Clone(fieldSelectors), func(selector string) bool { return strings.TrimSpace(selector) == "" })
	if name != "" {
		return s, len(labelSelectors)+len(fields) > 0, nil
	}
	selector, err := ParseSelector(labelSelectors)
	if err != nil {
		return s, false, err
	}
	s.Labels = selector.String()
	s.Fields = strings.Join(fields, ",")
	return s, false, nil
}
