package applyset

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/predict"
	"kubeplay/internal/prune"
)

// parentStore reads and writes a set's parent Secret in a real cluster. It implements prune.Store.
type parentStore struct {
	prune.Parent
	client *cluster.Client
	batch  *apply.Batch
}

// Get returns the parent, or nil if it or its OpenShift project does not exist.
func (s parentStore) Get(ctx context.Context) (*corev1.Secret, error) {
	secret, err := s.client.Typed().CoreV1().Secrets(s.Namespace).Get(ctx, s.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || s.batch.LacksProject(ctx, s.Namespace, err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the set's parent, the Secret %s: %w", s.Parent, err)
	}
	return secret, nil
}

// Update writes what modify makes of the parent, as prune.Store describes. It can simply send again after a lost response,
// since each write has a resourceVersion precondition.
func (s parentStore) Update(ctx context.Context, modify func(*corev1.Secret) (*corev1.Secret, error)) (*corev1.Secret, error) {
	secrets := s.client.Typed().CoreV1().Secrets(s.Namespace)
	live, err := s.Get(ctx)
	if err != nil {
		return nil, err
	}
	var edited *corev1.Secret
	var modifyErr error
	after, _, err := edit.Edit[*corev1.Secret]{
		Client: s.client,
		Read:   s.Get,
		Done: func(_ context.Context, now *corev1.Secret, _ bool) (bool, error) {
			live = now
			edited, modifyErr = modify(live)
			return edited == live, modifyErr
		},
		Send: func(ctx context.Context, _ *corev1.Secret) (*corev1.Secret, error) {
			switch {
			case live == nil:
				return secrets.Create(ctx, edited, metav1.CreateOptions{FieldManager: apply.FieldManager})
			case edited == nil:
				preconditions := &metav1.Preconditions{UID: &live.UID, ResourceVersion: &live.ResourceVersion}
				return nil, secrets.Delete(ctx, s.Name, metav1.DeleteOptions{Preconditions: preconditions})
			}
			return secrets.Update(ctx, edited, metav1.UpdateOptions{FieldManager: apply.FieldManager})
		},
		IsRace: func(err error) bool {
			return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) && live != nil
		},
	}.Run(ctx, live)
	return after, cmp.Or(modifyErr, err)
}

// predict shows the later tasks of a --check run what a dry run would have made of the parent.
func (s parentStore) predict(before, after *corev1.Secret) {
	overlay := predict.Of(s.client)
	resource := corev1.Resource("secrets")
	switch {
	case after == nil:
		overlay.Deleted(resource, predict.FromTyped(before))
	case before == nil:
		after.Namespace = s.Namespace
		overlay.Created(resource, predict.FromTyped(after))
	default:
		overlay.Updated(resource, predict.FromTyped(after))
	}
}
