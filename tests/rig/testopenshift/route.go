package testopenshift

import (
	"bytes"
	"context"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
)

var termination = regexp.MustCompile(`"termination": ?"\w+"`)

func init() {
	features = append(features, func(s *Server) {
		// OpenShift's own server accepts a termination such as Edge, which the CRD alone rejects.
		lowered := func(body []byte) []byte { return termination.ReplaceAllFunc(body, bytes.ToLower) }
		s.admit("route", "routes", admission{rewrite: lowered, check: allocateHost})
	})
}

// allocateHost gives a new Route a host, and says so in an annotation. An update that has no host keeps the old one.
func allocateHost(_ context.Context, route, old *unstructured.Unstructured) error {
	if nested.Text(route.Object, "spec", "host") != "" {
		return nil
	}
	if old != nil {
		return unstructured.SetNestedField(route.Object, nested.Text(old.Object, "spec", "host"), "spec", "host")
	}
	setDefault(route, "true", "metadata", "annotations", "openshift.io/host.generated")
	// OpenShift adds the namespace, which would differ between the two runs of a comparison.
	return unstructured.SetNestedField(route.Object, route.GetName()+".apps.test", "spec", "host")
}
