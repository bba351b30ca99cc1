package helm

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/base/backoff"
	"kubeplay/internal/base/nested"
)

// schemaTimeout limits the wait for published schemas. Not every server publishes every schema, so its end is no error.
const schemaTimeout = 10 * time.Second

// awaitServed waits until CRDs that were just written are established, and the server uses their new versions and schemas.
// An updated CRD stays established throughout, so that condition alone would let a new field be pruned from an object.
func (s *Session) awaitServed(task context.Context, crds []Object) error {
	if len(crds) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(task, crdTimeout)
	defer cancel()
	s.getter.mapper.Reset()
	for _, crd := range crds {
		err := backoff.Exponential(firstPoll, slowestPoll).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
			return s.isServed(ctx, crd.GetName())
		})
		if err != nil && ctx.Err() != nil {
			return fmt.Errorf("%w: the cluster does not serve the CRD %s yet", ctx.Err(), crd.GetName())
		}
		if err != nil {
			return err
		}
	}
	ctx, cancel = context.WithTimeout(task, schemaTimeout)
	defer cancel()
	_ = backoff.Exponential(firstPoll, slowestPoll).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		return s.arePublished(ctx, crds), nil
	})
	return task.Err()
}

// isServed reports whether a CRD is established, and the SDK finds each of its served versions.
func (s *Session) isServed(ctx context.Context, name string) (bool, error) {
	crd, err := s.getter.crds.Get(ctx, name, metav1.GetOptions{})
	if isRetriable(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if err := checkUsable(crd); err != nil || conditionOf(crd, "Established")["status"] != "True" {
		return false, err
	}
	isUnmapped := func(version string) bool {
		_, err := s.getter.mapper.RESTMapping(definedKind(crd), version)
		return err != nil
	}
	if slices.ContainsFunc(servedVersions(crd), isUnmapped) {
		s.getter.mapper.Reset()
		return false, nil
	}
	return true, nil
}

// arePublished reports whether the server's OpenAPI documents have every field of the CRDs. One that cannot be read passes.
func (s *Session) arePublished(ctx context.Context, crds []Object) bool {
	documents := map[schema.GroupVersion]map[string]any{}
	for _, crd := range crds {
		for _, entry := range nested.Maps(crd.Object, "spec", "versions") {
			kind := definedKind(crd).WithVersion(nested.Text(entry, "name"))
			document, isRead := documents[kind.GroupVersion()]
			if !isRead {
				request := s.kube.cluster.Typed().Discovery().RESTClient().Get().AbsPath("/openapi/v3/apis", kind.Group, kind.Version)
				if body, err := request.SetHeader("Accept", "application/json").DoRaw(ctx); err == nil {
					_ = json.Unmarshal(body, &document)
				}
				documents[kind.GroupVersion()] = document
			}
			published := publishedSchema(document, kind)
			if published != nil && !hasFields(published, nested.Map(entry, "schema", "openAPIV3Schema")) {
				return false
			}
		}
	}
	return true
}

// publishedSchema returns a kind's schema from an OpenAPI document, or nil.
func publishedSchema(document map[string]any, kind schema.GroupVersionKind) map[string]any {
	for _, value := range as[map[string]any](nested.Value(document, "components", "schemas")) {
		published := as[map[string]any](value)
		for _, named := range nested.Maps(published, "x-kubernetes-group-version-kind") {
			if named["group"] == kind.Group && named["version"] == kind.Version && named["kind"] == kind.Kind {
				return published
			}
		}
	}
	return nil
}

// hasFields reports whether a schema has every property of the wanted one. The server has its own schema for metadata.
func hasFields(actual, wanted map[string]any) bool {
	for name, property := range as[map[string]any](wanted["properties"]) {
		found := as[map[string]any](nested.Value(actual, "properties", name))
		if name != "metadata" && (found == nil || !hasFields(found, as[map[string]any](property))) {
			return false
		}
	}
	return !slices.ContainsFunc([]string{"items", "additionalProperties"}, func(key string) bool {
		inner := as[map[string]any](wanted[key])
		return inner != nil && !hasFields(as[map[string]any](actual[key]), inner)
	})
}
