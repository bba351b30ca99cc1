package prune

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
)

// concurrency bounds the requests that one run has in flight.
const concurrency = 32

// ErrNotServed is what Cluster.List returns for a kind that the server does not serve now.
var ErrNotServed = errors.New("the kind is not served")

// Store reads and writes a set's parent.
type Store interface {
	// Get returns nil if there is no parent.
	Get(ctx context.Context) (*corev1.Secret, error)
	// Update writes what edit makes of the present parent, which may be nil, as a compare-and-swap.
	// It calls edit again after a conflict or a lost response. edit returns its argument to write nothing, and nil to delete.
	// Update returns the parent afterwards.
	Update(ctx context.Context, edit func(*corev1.Secret) (*corev1.Secret, error)) (*corev1.Secret, error)
}

// Cluster reads and deletes the objects around a set.
type Cluster interface {
	// List returns the objects that match, each with its kind set.
	List(ctx context.Context, query Query) ([]*unstructured.Unstructured, error)
	// Kinds returns every kind that can be listed and deleted.
	Kinds(ctx context.Context) ([]Kind, error)
	// User returns who the task acts as.
	User(ctx context.Context) (authenticationv1.UserInfo, error)
	// Delete returns false if the object was gone already, and a conflict if a precondition failed.
	Delete(ctx context.Context, object *unstructured.Unstructured, preconditions metav1.Preconditions) (bool, error)
	// Touch gives the object a new resourceVersion, and leaves it as it is otherwise. An object that is gone is no error.
	Touch(ctx context.Context, object *unstructured.Unstructured) error
	// AwaitGone returns an error or nil for each object. All its calls share the task's one timeout.
	// It does nothing if the task does not wait.
	AwaitGone(ctx context.Context, objects []*unstructured.Unstructured) []error
}

// Kind is a kind that the server serves.
type Kind struct {
	schema.GroupKind
	Namespaced bool
}

// Query selects objects of one kind. An empty Namespace means all of them.
type Query struct {
	Kind                    schema.GroupKind
	Namespace, Name, Labels string
	// MetadataOnly leaves out the rest of each object.
	MetadataOnly bool
}

// listVisible runs the queries concurrently. It returns what they found, and the queries that are forbidden. It skips kinds
// that are not served.
func listVisible(
	ctx context.Context, cluster Cluster, queries []Query,
) (visible []*unstructured.Unstructured, forbidden []Query, err error) {
	found := make([][]*unstructured.Unstructured, len(queries))
	failures := make([]error, len(queries))
	parallel.Each(len(queries), concurrency, func(i int) { found[i], failures[i] = cluster.List(ctx, queries[i]) })
	for i, failure := range failures {
		switch {
		case apierrors.IsForbidden(failure):
			forbidden = append(forbidden, queries[i])
		case failure != nil && !errors.Is(failure, ErrNotServed):
			return nil, nil, fmt.Errorf("%s objects cannot be listed: %w", queries[i].Kind.Kind, failure)
		}
	}
	return slices.Concat(found...), forbidden, nil
}

// needsPermission returns the hint that names the permission for forbidden queries. They must all be of one namespace.
func needsPermission(forbidden []Query) string {
	kinds := make([]string, len(forbidden))
	for i, query := range forbidden {
		kinds[i] = query.Kind.String()
	}
	slices.Sort(kinds)
	const mostNamed = 10
	if len(kinds) > mostNamed {
		kinds = []string{"every kind"}
	}
	scope := "across the cluster"
	if namespace := forbidden[0].Namespace; namespace != "" {
		scope = "in the namespace " + namespace
	}
	return fmt.Sprintf("To find out, the task needs permission to list %s %s", strings.Join(kinds, ", "), scope)
}

// withoutWarnings returns a context that discards warnings. It is for a search through every kind, where the server warns of
// deprecated ones that the task never named.
func withoutWarnings(ctx context.Context) context.Context { return notice.With(ctx, &notice.Log{}) }
