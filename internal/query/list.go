// Package query reads objects: one by its name, or many in pages.
package query

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/cluster"
)

const (
	pageSize = 500
	maxPages = 5000
	// maxRestarts is how often a list starts again after its continue token has expired.
	maxRestarts = 3
)

// List returns the selected objects in the server's order. Finding nothing is not an error. A single named object is read with
// a get, which needs no permission to list.
func List(ctx context.Context, client *cluster.Client, s Selection) ([]*unstructured.Unstructured, error) {
	if !s.isSingleObject() {
		objects, _, err := Snapshot(ctx, client, s)
		return objects, err
	}
	from, err := newSource(client, s)
	if err != nil {
		return nil, err
	}
	object, err := from.get(ctx, s.Name)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return s.appendTransformed(nil, object), nil
}

// Snapshot is like List, but also returns the resourceVersion from which a watch misses nothing. That is "" for a named object
// of a kind that cannot be watched.
func Snapshot(ctx context.Context, client *cluster.Client, s Selection) ([]*unstructured.Unstructured, string, error) {
	if s.isSingleObject() && !s.selectsByName() {
		objects, err := List(ctx, client, s)
		return objects, "", err
	}
	from, err := newSource(client, s)
	if err != nil {
		return nil, "", err
	}
	for range maxRestarts + 1 {
		var objects []*unstructured.Unstructured
		var version string
		objects, version, err = readPages(ctx, from, s)
		if !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) {
			return objects, version, err
		}
	}
	return nil, "", fmt.Errorf("the list of %s expired %d times before its last page; narrow it with a namespace or a selector: %w",
		s.Resource.Resource, maxRestarts+1, err)
}

// readPages reads a list page by page, and returns its objects and its resourceVersion.
// It applies s.Transform to each object, and leaves out those that it drops or that do not match the selection's name.
func readPages(ctx context.Context, from source, s Selection) ([]*unstructured.Unstructured, string, error) {
	options := s.ListOptions()
	options.Limit = pageSize
	var objects []*unstructured.Unstructured
	seen := map[string]bool{}
	for {
		page, err := from.list(ctx, options)
		if err != nil {
			return nil, "", err
		}
		if options.Limit > 0 && repeatsEarlierPage(page, seen) {
			// This server's paging is broken, so read the whole list in one request with no limit.
			objects = nil
			options = s.ListOptions()
			continue
		}
		// Each item is copied out, so that a kept one doesn't hold its whole page in memory.
		for _, item := range page.Items {
			if s.MatchesName(&item) {
				objects = s.appendTransformed(objects, &item)
			}
		}
		if page.GetContinue() == "" || options.Limit == 0 {
			return objects, page.GetResourceVersion(), nil
		}
		options.Continue = page.GetContinue()
	}
}

// repeatsEarlierPage reports whether a page has the continue token or the first object of an earlier one, or there have been
// more than maxPages. It records the page in seen.
func repeatsEarlierPage(page *unstructured.UnstructuredList, seen map[string]bool) bool {
	keys := []string{"token " + page.GetContinue()}
	if len(page.Items) > 0 {
		keys = append(keys, "object "+page.Items[0].GetNamespace()+"/"+page.Items[0].GetName())
	}
	for _, key := range keys {
		if seen[key] {
			return true
		}
		seen[key] = true
	}
	return len(seen) > 2*maxPages
}

// source reads either whole objects or their metadata.
type source interface {
	get(ctx context.Context, name string) (*unstructured.Unstructured, error)
	list(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error)
}
