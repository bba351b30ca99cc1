// Package validate checks objects against the OpenAPI schemas that the cluster publishes.
package validate

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
)

// Validator validates the objects of one task, and fetches each OpenAPI document once. It is safe for concurrent use.
type Validator struct {
	client *cluster.Client

	mu       sync.Mutex
	catalogs map[string]func() (catalog, error)
}

// NewValidator returns a Validator that has fetched nothing yet.
func NewValidator(client *cluster.Client) *Validator {
	return &Validator{client: client, catalogs: map[string]func() (catalog, error){}}
}

// Check returns the problems of obj; unknown fields count only when strict. A problem names the object and the field, and never
// quotes a value. A kind with no published schema passes, with a warning.
func (v *Validator) Check(
	ctx context.Context, obj *unstructured.Unstructured, r cluster.Resource, strict bool,
) (problems []string, err error) {
	subject := fmt.Sprintf("%s %q", r.Kind, cmp.Or(obj.GetName(), obj.GetGenerateName()))
	schemas, err := v.catalogFor(ctx, r)
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read the cluster's schema for %s, which 'validate' needs: %w", subject, r.APIVersion(), err)
	}
	problems, found := schemas.check(obj.Object, r.GroupVersion().WithKind(r.Kind), strict)
	if !found {
		notice.Warn(ctx, "the cluster publishes no schema for %s %s yet, so objects of that kind were not validated",
			r.APIVersion(), r.Kind)
	}
	for i, problem := range problems {
		problems[i] = subject + ": " + problem
	}
	return problems, nil
}

// catalogFor returns the schemas of the resource's API version, from OpenAPI v3 or else from v2.
func (v *Validator) catalogFor(ctx context.Context, r cluster.Resource) (catalog, error) {
	address := path.Join("/openapi/v3/apis", r.Group, r.Version)
	if r.Group == "" {
		address = path.Join("/openapi/v3/api", r.Version)
	}
	schemas, err := v.fetchOnce(ctx, address)
	if err != nil || len(schemas) > 0 {
		return schemas, err
	}
	// Before Kubernetes 1.24 there is only this one document, for all API versions.
	return v.fetchOnce(ctx, "/openapi/v2")
}

// fetchOnce is fetch with a cache, which also keeps errors. Concurrent callers share one request.
func (v *Validator) fetchOnce(ctx context.Context, address string) (catalog, error) {
	v.mu.Lock()
	fetch := v.catalogs[address]
	if fetch == nil {
		fetch = sync.OnceValues(func() (catalog, error) { return v.fetch(ctx, address) })
		v.catalogs[address] = fetch
	}
	v.mu.Unlock()
	return fetch()
}

// fetch gets and parses one OpenAPI document. A 404 gives an empty catalog. client-go's openapi3 is not used, since it would
// fetch the index first, and decode every operation, which is most of the text.
func (v *Validator) fetch(ctx context.Context, address string) (catalog, error) {
	response := v.client.Typed().Discovery().RESTClient().Get().
		AbsPath(address).SetHeader("Accept", "application/json").Do(ctx)
	err := response.Error()
	if apierrors.IsNotFound(err) {
		return catalog{}, nil
	}
	if err != nil {
		return nil, err
	}
	body, err := response.Raw()
	if err != nil {
		return nil, err
	}
	return parseCatalog(body)
}
