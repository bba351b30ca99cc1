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
	// A list that keeps outliving the server's snapshot must end in an error, not in a loop.
	maxRestarts = 3
)

// List returns the selected objects in the server's order. Nothing found is an empty list, not an error.
// One named object is read with a get, which needs no right to list.
func List(ctx context.Context, client *cluster.Client, s Selection) ([]*unstructured.Unstructured, error) {
	if !s.single() {
		objects, _, err := Snapshot(ctx, client, s)
		return objects, err
	}
	from, err := open(client, s)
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
	return s.keep(nil, object), nil
}

// Snapshot also returns the resourceVersion from which a watch misses nothing, or "" if there is none.
func Snapshot(ctx context.Context, client *cluster.Client, s Selection) ([]*unstructured.Unstructured, string, error) {
	if s.single() && !s.selectsByName() {
		objects, err := List(ctx, client, s)
		return objects, "", err
	}
	from, err := open(client, s)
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
		if options.Limit > 0 && repeats(page, seen) {
			// This server does not page, so one answer with no limit is the whole list.
			objects = nil
			options = s.ListOptions()
			continue
		}
		// Each item is copied out, so that a kept one doesn't hold its whole page in memory.
		for _, item := range page.Items {
			if s.Names(&item) {
				objects = s.keep(objects, &item)
			}
		}
		if page.GetContinue() == "" || options.Limit == 0 {
			return objects, page.GetResourceVersion(), nil
		}
		options.Continue = page.GetContinue()
	}
}

// repeats reports whether a page has the token or the first object of an earlier one, or is one too many.
func repeats(page *unstructured.UnstructuredList, seen map[string]bool) bool {
	marks := []string{"token " + page.GetContinue()}
	if len(page.Items) > 0 {
		marks = append(marks, "object "+page.Items[0].GetNamespace()+"/"+page.Items[0].GetName())
	}
	for _, mark := range marks {
		if seen[mark] {
			return true
		}
		seen[mark] = true
	}
	return len(seen) > 2*maxPages
}

// source reads either whole objects or their metadata.
type source interface {
	get(ctx context.Context, name string) (*unstructured.Unstructured, error)
	list(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error)
}
