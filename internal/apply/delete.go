package apply

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"kubeplay/internal/apply/quirks"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/query"
)

// remove deletes the object if it exists and its labels match DeleteIf, and records the outcome in the item.
// If the object is replaced between the read and the delete, it reads and deletes the new one.
func (a *Applier) remove(ctx context.Context, it *Item) error {
	it.Action = DeleteAction
	switch {
	case !it.Resolved:
		return confirmKindGone(ctx, a.Client, it.Definition)
	case it.Definition.GetName() == "":
		return nil
	case it.LacksNamespace():
		return a.confirmAbsentEverywhere(ctx, it)
	}
	// An object that someone replaces after our read is read again, since the task means whichever has the name.
	for range edit.MaxAttempts {
		switch err := a.read(ctx, it); {
		case a.lacksProject(ctx, it.Definition.GetNamespace(), err):
			return nil
		case err != nil:
			return err
		case it.Live == nil:
			return a.removeUnreadable(ctx, it)
		}
		if a.DeleteIf != nil && !a.DeleteIf.Matches(labels.Set(it.Live.GetLabels())) {
			it.Filtered = true
			return nil
		}
		response, deleted, err := DeleteByUID(ctx, a.Client, it.Resource, it.Live, a.DeleteOptions())
		if err != nil {
			return a.failure(it, "delete", err)
		}
		if deleted {
			it.Object = it.Live
			it.Before = Content(it.Live)
			it.Response = response
			it.Changed = !alreadyTerminating(it.Live, response)
			return nil
		}
		it.liveIsCurrent = false
	}
	return a.failure(it, "delete", errors.New("it is recreated faster than it can be deleted"))
}

// removeUnreadable handles an object that the read did not find. If the read could not have seen it, the delete is sent
// anyway, since only its response tells whether the object existed.
func (a *Applier) removeUnreadable(ctx context.Context, it *Item) error {
	switch {
	case it.unreadable == nil || !slices.Contains(it.Resource.Verbs, "delete"):
		return nil
	case errors.Is(it.unreadable, quirks.ErrNotVisible):
		notice.Warn(ctx, "%s was not deleted: it does not exist, or is someone else's. OpenShift does not tell this user which.",
			it.Title())
		return nil
	case a.DeleteIf != nil && !a.DeleteIf.Empty():
		return Failure("delete", it.Title(), it.unreadable, "So label_selectors cannot be checked: leave them out.")
	}
	named := nameOnly(it.Resource, it.Definition)
	response, deleted, err := DeleteByUID(ctx, a.Client, it.Resource, named, a.DeleteOptions())
	if err != nil {
		return a.failure(it, "delete", err)
	}
	if deleted {
		it.Before = named.Object
		it.Response = response
		it.Changed = true
	}
	return nil
}

// DeleteOptions returns the options of the task's deletes, including its dry run.
func (a *Applier) DeleteOptions() metav1.DeleteOptions {
	options := a.Delete
	options.DryRun = DryRunOption(a.DryRun)
	return options
}

// confirmKindGone handles the delete of an object whose kind is not served. It fails if another API version serves the kind,
// since the object may then still exist.
func confirmKindGone(ctx context.Context, client *cluster.Client, object *unstructured.Unstructured) error {
	versions, err := client.ServedAs(ctx, object.GetAPIVersion(), object.GetKind())
	if err != nil {
		return err
	}
	if len(versions) > 0 {
		// The error is not passed on as it is, since callers take an unknown kind for an absent object.
		unknown := &cluster.UnknownKindError{APIVersion: object.GetAPIVersion(), Kind: object.GetKind()}
		return notice.WithHint(errors.New(unknown.Error()),
			"Nothing was deleted. The cluster serves that kind as %s: use that API version.", strings.Join(versions, " and "))
	}
	// A typo looks just like a CRD that is gone.
	notice.Warn(ctx, "The cluster has no kind %s in %s, so there was nothing to delete.", object.GetKind(), object.GetAPIVersion())
	return nil
}

// confirmAbsentEverywhere handles a delete by name that has no namespace. It fails if any namespace has such an object.
func (a *Applier) confirmAbsentEverywhere(ctx context.Context, it *Item) error {
	selection := query.Selection{Resource: it.Resource, Name: it.Definition.GetName()}
	if a.DeleteIf != nil {
		selection.Labels = a.DeleteIf.String()
	}
	if err := ConfirmNoMatch(ctx, a.Client, selection); err != nil {
		return Failure("delete", it.Title(), err, "Set namespace.")
	}
	return nil
}

// DeleteByUID deletes the very object that was read, and never a later one of the same name. It reports false if someone
// else deleted it first. Preconditions in the options replace the one on the UID, and a conflict with them is an error. The
// response is nil if it was lost.
func DeleteByUID(ctx context.Context, client *cluster.Client, resource cluster.Resource, object *unstructured.Unstructured,
	options metav1.DeleteOptions,
) (response map[string]any, deleted bool, err error) {
	if len(options.DryRun) > 0 && !supportsDryRun(resource) {
		predictDelete(client, resource, object, options)
		return object.Object, true, nil
	}
	ownPreconditions := options.Preconditions == nil && object.GetUID() != ""
	if ownPreconditions {
		options.Preconditions = &metav1.Preconditions{UID: new(object.GetUID())}
	}
	gone := false
	_, deleted, err = edit.Edit[*unstructured.Unstructured]{
		Client: client,
		Send: func(ctx context.Context, _ *unstructured.Unstructured) (_ *unstructured.Unstructured, err error) {
			response, err = sendDelete(ctx, client, resource, object, options)
			gone = apierrors.IsNotFound(err) || apierrors.IsConflict(err) && ownPreconditions
			return nil, err
		},
		IsRace: func(error) bool { return gone },
		Read: func(ctx context.Context) (*unstructured.Unstructured, error) {
			if gone {
				return nil, nil
			}
			target := quirks.Target{Resource: resource, Namespace: object.GetNamespace(), Name: object.GetName()}
			live, err := quirks.Get(ctx, client, target)
			if errors.Is(err, quirks.ErrNotVisible) {
				return nil, nil
			}
			return live, err
		},
		Done: func(_ context.Context, live *unstructured.Unstructured, _ bool) (bool, error) {
			return live == nil || live.GetUID() != object.GetUID() || !live.GetDeletionTimestamp().Equal(object.GetDeletionTimestamp()), nil
		},
	}.Run(ctx, object)
	if deleted && len(options.DryRun) > 0 {
		predictDelete(client, resource, object, options)
	}
	return response, deleted, err
}

// sendDelete sends one DELETE and returns the response, which the dynamic client would drop. The server ignores a dryRun in
// the query when there is a body, so that stays in the options.
func sendDelete(ctx context.Context, client *cluster.Client, resource cluster.Resource, object *unstructured.Unstructured,
	options metav1.DeleteOptions,
) (map[string]any, error) {
	options.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"}
	body, err := json.Marshal(options)
	if err != nil {
		return nil, err
	}
	root := "/apis"
	if resource.Group == "" {
		root = "/api"
	}
	result := client.Typed().Discovery().RESTClient().Delete().
		AbsPath(root, resource.Group, resource.Version).
		NamespaceIfScoped(object.GetNamespace(), resource.Namespaced).
		Resource(resource.Resource).Name(object.GetName()).
		SetHeader("Accept", "application/json").SetHeader("Content-Type", "application/json").
		Body(body).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	data, _ := result.Raw()
	response := map[string]any{}
	_ = utiljson.Unmarshal(data, &response) // The object is deleted, whatever an aggregated API responds with.
	return response, nil
}

// alreadyTerminating reports whether the object was being deleted already, and the delete did not shorten its grace period.
func alreadyTerminating(before *unstructured.Unstructured, response map[string]any) bool {
	after := &unstructured.Unstructured{Object: response}
	return before.GetDeletionTimestamp() != nil && before.GetDeletionTimestamp().Equal(after.GetDeletionTimestamp())
}
