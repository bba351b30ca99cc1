package testopenshift

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func init() {
	features = append(features, func(s *Server) {
		s.admit("apps", "deploymentconfigs", admission{check: func(_ context.Context, config, old *unstructured.Unstructured) error {
			// Only a create sets the history limit.
			if old == nil {
				setDefault(config, int64(10), "spec", "revisionHistoryLimit")
			}
			return nil
		}})
	})
}
