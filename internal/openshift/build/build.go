// Package build starts, cancels and waits for OpenShift's builds.
package build

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

// APIVersion is the API version of Build and BuildConfig.
const APIVersion = "build.openshift.io/v1"

// configKey is the key of the label and the annotation that name a build's BuildConfig. The label's value may be truncated, but
// the annotation holds the whole name.
const configKey = "openshift.io/build-config.name"

// Source names a BuildConfig or a Build.
type Source struct{ Kind, Name string }

// Builder works on the builds of one namespace.
type Builder struct {
	client    *cluster.Client
	namespace string
	builds    cluster.Resource
	// preview makes the Builder only read, for check mode. The server has no dry run for starting a build.
	preview bool
}

// NewBuilder returns a Builder for a namespace. It fails if the cluster does not serve Builds, or the namespace is malformed.
func NewBuilder(ctx context.Context, client *cluster.Client, namespace string, preview bool) (Builder, error) {
	builds, err := client.Resolve(ctx, APIVersion, "Build")
	if err == nil {
		err = query.Selection{Resource: builds, Namespace: namespace}.Validate()
	}
	return Builder{client: client, namespace: namespace, builds: builds, preview: preview}, err
}

// Phase returns a build's status.phase, such as New, Running or Complete.
func Phase(build *unstructured.Unstructured) string { return statusText(build, "phase") }

// Ended reports whether the build is in a terminal phase.
func Ended(build *unstructured.Unstructured) bool {
	return slices.Contains([]string{"Complete", "Failed", "Error", "Cancelled"}, Phase(build))
}

// ConfigOf returns the name of the BuildConfig that the build came from, or "" if there is none.
func ConfigOf(build *unstructured.Unstructured) string {
	return cmp.Or(statusText(build, "config", "name"), build.GetAnnotations()[configKey], build.GetLabels()[configKey])
}

// statusText returns the string at a path below the build's status.
func statusText(build *unstructured.Unstructured, path ...string) string {
	return nested.Text(build.Object, append([]string{"status"}, path...)...)
}
