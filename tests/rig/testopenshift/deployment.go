package testopenshift

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Only a create sets a DeploymentConfig's history limit.
func init() {
	features = append(features, func(s *Server) {
		s.admit("apps", "deploymentconfigs", admission{check: func(_ context.Context, config, old *unstructured.Unstructured) error {
			if old == nil {
				setDefault(config, int64(10), "spec", "revisionHistoryLimit")
			}
			return nil
		}})
	})
}
