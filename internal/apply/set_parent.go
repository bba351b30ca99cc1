package apply

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/prune"
)

// parentStore is the prune.Store of a cluster.
type parentStore struct {
	applier *Applier
	prune.Parent
}

func (s parentStore) Get(ctx context.Context) (*corev1.Secret, error) {
	secret, err := s.applier.Client.Typed().CoreV1().Secrets(s.Namespace).Get(ctx, s.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || s.applier.lacksProject(ctx, s.Namespace, err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the set's parent, the Secret %s: %w", s.Parent, err)
	}
	return secret, nil
}

// Update may simply send again after a lost response, since each write names the version that it read.
func (s parentStore) Update(ctx context.Context, write func(*corev1.Secret) (*corev1.Secret, error)) (*corev1.Secret, error) {
	secrets := s.applier.Client.Typed().CoreV1().Secrets(s.Namespace)
	live, err := s.Get(ctx)
	if err != nil {
		return nil, err
	}
	var edited *corev1.Secret
	var rejection error
	after, _, err := edit.Edit[*corev1.Secret]{
		Client: s.applier.Client,
		Read:   s.Get,
		Done: func(_ context.Context, now *corev1.Secret, _ bool) (bool, error) {
			live = now
			edited, rejection = write(live)
			return edited == live, rejection
		},
		Send: func(ctx context.Context, _ *corev1.Secret) (*corev1.Secret, error) {
			switch {
			case live == nil:
				return secrets.Create(ctx, edited, metav1.CreateOptions{FieldManager: FieldManager})
			case edited == nil:
				pinned := &metav1.Preconditions{UID: &live.UID, ResourceVersion: &live.ResourceVersion}
				return nil, secrets.Delete(ctx, s.Name, metav1.DeleteOptions{Preconditions: pinned})
			}
			return secrets.Update(ctx, edited, metav1.UpdateOptions{FieldManager: FieldManager})
		},
		IsRace: func(err error) bool {
			return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) && live != nil
		},
	}.Run(ctx, live)
	return after, cmp.Or(rejection, err)
}
