package apply

import (
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"kubeplay/internal/cluster"
	"kubeplay/internal/notice"
)

func (a *Applier) remove(ctx context.Context, it *item) error {
	it.Method = "delete"
	switch {
	case !it.resolved:
		warnOfUnknownKind(ctx, it.Wanted)
		return nil
	case it.Wanted.GetName() == "":
		return nil
	case it.lacksNamespace():
		warnOfNoNamespace(ctx, it.Wanted)
		return nil
	}
	for attempt := 1; ; attempt++ {
		if err := a.read(ctx, it); err != nil || it.live == nil {
			return err
		}
		watched, maybeActed := cluster.WithRetryWatch(ctx)
		answer, err := a.delete(watched, it, a.Delete)
		replaced := apierrors.IsConflict(err) && a.Delete.Preconditions == nil
		switch {
		case err == nil:
			it.Before, it.Answer, it.Changed = it.live, answer, !stillLeaving(it.live, answer)
			return nil
		case (apierrors.IsNotFound(err) || replaced) && maybeActed():
			it.Before, it.Changed = it.live, true
			return nil
		case apierrors.IsNotFound(err):
			return nil
		case !replaced || attempt == maxAttempts:
			return a.failure(it, "delete", err)
		}
		it.read = false
	}
}

// warnOfUnknownKind is for the typo that looks just like a CRD that is gone.
func warnOfUnknownKind(ctx context.Context, object *unstructured.Unstructured) {
	notice.Warn(ctx, "The cluster has no kind %s in %s, so there was nothing to delete.", object.GetKind(), object.GetAPIVersion())
}

func warnOfNoNamespace(ctx context.Context, object *unstructured.Unstructured) {
	notice.Warn(ctx, "%s was not deleted: no namespace is given, and a delete never guesses one. Set namespace.", Title(object))
}

// delete uses the plain REST client, since the dynamic one drops the server's answer.
func (a *Applier) delete(ctx context.Context, it *item, options metav1.DeleteOptions) (map[string]any, error) {
	options.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"}
	// The server ignores a dryRun in the query when there is a body.
	options.DryRun = DryRunOption(a.DryRun)
	// A request that is sent twice must not take a successor of the same name.
	if uid := it.live.GetUID(); options.Preconditions == nil && uid != "" {
		options.Preconditions = &metav1.Preconditions{UID: &uid}
	}
	body, err := json.Marshal(options)
	if err != nil {
		return nil, err
	}
	root := "/apis"
	if it.resource.Group == "" {
		root = "/api"
	}
	response := a.Client.Typed().Discovery().RESTClient().Delete().
		AbsPath(root, it.resource.Group, it.resource.Version).
		NamespaceIfScoped(it.Wanted.GetNamespace(), it.resource.Namespaced).
		Resource(it.resource.Resource).Name(it.Wanted.GetName()).
		SetHeader("Accept", "application/json").SetHeader("Content-Type", "application/json").
		Body(body).Do(ctx)
	if err := response.Error(); err != nil {
		return nil, err
	}
	data, _ := response.Raw()
	answer := map[string]any{}
	_ = utiljson.Unmarshal(data, &answer) // The object is deleted, whatever an aggregated API answers.
	return answer, nil
}

// stillLeaving reports whether the object was being deleted already, and this request did not hurry it.
func stillLeaving(before *unstructured.Unstructured, answer map[string]any) bool {
	after := &unstructured.Unstructured{Object: answer}
	return before.GetDeletionTimestamp() != nil && before.GetDeletionTimestamp().Equal(after.GetDeletionTimestamp())
}
