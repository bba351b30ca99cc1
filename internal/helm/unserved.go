package helm

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

// withServedVersions returns a copy of the revision whose manifest names only API versions that the cluster serves.
// An object whose kind has moved gets its new version, and one whose kind is gone is left out.
// The SDK deletes nothing if a single kind is unknown (helm/helm#8413, helm/helm#13297).
func (s *Session) withServedVersions(revision *Release) (*Release, error) {
	var documents []string
	rewritten := false
	for _, document := range documentsOf(revision.Manifest) {
		objects, err := Objects(document)
		if err != nil {
			return nil, err
		}
		if isKept(document) || !slices.ContainsFunc(objects, s.isUnmapped) {
			documents = append(documents, document)
			continue
		}
		rewritten = true
		for _, object := range objects {
			replacement, err := s.asServed(object)
			if err != nil {
				return nil, fmt.Errorf("cannot uninstall %s %s, so nothing was deleted: %w", object.GetKind(), object.GetName(), err)
			}
			documents = append(documents, replacement)
		}
	}
	served := *revision
	if rewritten {
		served.Manifest = strings.Join(documents, "\n---\n")
	}
	return &served, nil
}

// isKept reports whether a document is annotated so that an uninstall leaves it alone.
func isKept(document string) bool {
	return strings.EqualFold(strings.TrimSpace(annotationsOf(document)[kube.ResourcePolicyAnno]), kube.KeepPolicy)
}

// annotationsOf returns a document's annotations, or nil if it cannot be read.
func annotationsOf(document string) map[string]string {
	var head metav1.PartialObjectMetadata
	if yaml.Unmarshal([]byte(document), &head) != nil {
		return nil
	}
	return head.Annotations
}

// isUnmapped reports whether the SDK does not know the object's kind. That is also so while the kind's API is down.
func (s *Session) isUnmapped(object Object) bool {
	kind := object.GroupVersionKind()
	_, err := s.getter.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	return meta.IsNoMatchError(err)
}

// asServed returns the object as a document with an API version that the cluster serves, or "" if its kind is gone.
func (s *Session) asServed(object Object) (string, error) {
	if s.isUnmapped(object) {
		ctx := s.kube.task
		client := s.kube.cluster
		versions, err := client.ServedAs(ctx, object.GetAPIVersion(), object.GetKind())
		if err != nil {
			return "", fmt.Errorf("%w; run the task again once that API is available", err)
		}
		if len(versions) == 0 {
			return "", confirmKindGone(ctx, client, object.GroupVersionKind().GroupKind())
		}
		object.SetAPIVersion(versions[0])
		if s.isUnmapped(object) {
			return "", fmt.Errorf("%s was not available a moment ago; run the task again", versions[0])
		}
	}
	document, err := json.Marshal(object)
	return string(document), err
}

var crdResource = cluster.Resource{
	GroupVersionResource: schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"},
	Kind:                 "CustomResourceDefinition",
	Verbs:                []string{"get", "list"},
}

// confirmKindGone fails if a kind that is not served still has a CRD, whose objects are then still stored.
// For a user who may not read CRDs, discovery decides alone.
func confirmKindGone(ctx context.Context, client *cluster.Client, kind schema.GroupKind) error {
	name, err := findCRD(ctx, client, kind)
	if err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("cannot tell whether its CRD is gone: %w", err)
	}
	if name != "" {
		return fmt.Errorf("the CRD %s exists, but serves no version; set served: true on one, or delete the CRD", name)
	}
	notice.Warn(ctx, "The cluster no longer has the kind %s, so the release's objects of that kind are gone already.", kind)
	return nil
}

// findCRD returns the name of the kind's CRD, or "". It reads only those of the kind's group in full.
func findCRD(ctx context.Context, client *cluster.Client, kind schema.GroupKind) (string, error) {
	all, err := query.List(ctx, client, query.Selection{Resource: crdResource, MetadataOnly: true})
	if err != nil {
		return "", err
	}
	for _, listed := range all {
		if _, group, _ := strings.Cut(listed.GetName(), "."); group != kind.Group {
			continue
		}
		found, err := query.List(ctx, client, query.Selection{Resource: crdResource, Name: listed.GetName()})
		if err != nil {
			return "", err
		}
		if len(found) > 0 && nested.Map(found[0].Object, "spec", "names")["kind"] == kind.Kind {
			return listed.GetName(), nil
		}
	}
	return "", nil
}
