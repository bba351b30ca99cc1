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

// APIVersion is that of a Build and a BuildConfig.
const APIVersion = "build.openshift.io/v1"

// configKey is a label, cut to a label's length, and an annotation with the whole name.
const configKey = "openshift.io/build-config.name"

// Source names a BuildConfig or a Build.
type Source struct{ Kind, Name string }

// Builder works on the builds of one namespace.
type Builder struct {
	client    *cluster.Client
	namespace string
	builds    cluster.Resource
	// preview only reads. The server has no dry run of a start.
	preview bool
}

// NewBuilder fails on a cluster that has no builds.
func NewBuilder(ctx context.Context, client *cluster.Client, namespace string, preview bool) (Builder, error) {
	builds, err := client.Resolve(ctx, APIVersion, "Build")
	if err == nil {
		err = query.Selection{Resource: builds, Namespace: namespace}.Validate()
	}
	return Builder{client: client, namespace: namespace, builds: builds, preview: preview}, err
}

// Phase is New, Pending or Running, or how the build ended.
func Phase(build *unstructured.Unstructured) string { return status(build, "phase") }

// Ended reports whether the build will not change again.
func Ended(build *unstructured.Unstructured) bool {
	return slices.Contains([]string{"Complete", "Failed", "Error", "Cancelled"}, Phase(build))
}

// ConfigOf names the BuildConfig that the build came from, if any.
func ConfigOf(build *unstructured.Unstructured) string {
	return cmp.Or(status(build, "config", "name"), build.GetAnnotations()[configKey], build.GetLabels()[configKey])
}

func status(build *unstructured.Unstructured, path ...string) string {
	return nested.Text(build.Object, append([]string{"status"}, path...)...)
}
