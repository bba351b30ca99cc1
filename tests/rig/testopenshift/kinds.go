package testopenshift

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// stored lists the kinds that are CRDs with no schema. Their status is ordinary data, so that tests can set it,
// except for the statusSubresourceKinds.
var stored = []struct{ group, kind, plural, scope string }{
	{"apps", "DeploymentConfig", "deploymentconfigs", "Namespaced"},
	{"build", "Build", "builds", "Namespaced"},
	{"build", "BuildConfig", "buildconfigs", "Namespaced"},
	{"image", "Image", "images", "Cluster"},
	{"image", "ImageStream", "imagestreams", "Namespaced"},
	{"oauth", "OAuthAccessToken", "oauthaccesstokens", "Cluster"},
	{"oauth", "OAuthClientAuthorization", "oauthclientauthorizations", "Cluster"},
	{"security", "SecurityContextConstraints", "securitycontextconstraints", "Cluster"},
	{"template", "Template", "templates", "Namespaced"},
	{"template", "TemplateInstance", "templateinstances", "Namespaced"},
	{"user", "Group", "groups", "Cluster"},
	{"user", "User", "users", "Cluster"},
}

// statusSubresourceKinds lists the kinds whose status is written only through /status.
var statusSubresourceKinds = []string{"ImageStream", "TemplateInstance"}

const schemalessDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]s.%[1]s.openshift.io}
spec:
  group: %[1]s.openshift.io
  names: {kind: %[2]s, plural: %[3]s}
  scope: %[4]s
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {%[5]s}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`

var definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// installKinds creates the CRDs of the stored kinds and the real Route CRD, and waits until they are served.
func (s *Server) installKinds(ctx context.Context) error {
	module, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/openshift/api").Output()
	if err != nil {
		return fmt.Errorf("finding the real Route CRD: %w", err)
	}
	routeAPI := filepath.Join(strings.TrimSpace(string(module)), "route", routev1.GroupVersion.Version)
	route, err := os.ReadFile(filepath.Join(routeAPI, "zz_generated.crd-manifests", "routes.crd.yaml"))
	if err != nil {
		return err
	}
	texts := [][]byte{route}
	for _, k := range stored {
		subresources := ""
		if slices.Contains(statusSubresourceKinds, k.kind) {
			subresources = "status: {}"
		}
		texts = append(texts, fmt.Appendf(nil, schemalessDefinition, k.group, k.kind, k.plural, k.scope, subresources))
	}
	var names []string
	for _, text := range texts {
		var definition unstructured.Unstructured
		if err := yaml.Unmarshal(text, &definition.Object); err != nil {
			return err
		}
		_, err := s.Cluster.Resource(definitions).Create(ctx, &definition, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
		names = append(names, definition.GetName())
	}
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		for _, name := range names {
			plural, group, _ := strings.Cut(strings.TrimSuffix(name, ".openshift.io"), ".")
			if _, err := s.objects(group, plural).List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
				return false, nil //nolint:nilerr // It is not served yet.
			}
		}
		return true, nil
	})
}
