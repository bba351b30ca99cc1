package apply

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/dynamic"

	"kubeplay/internal/cluster"
)

// The server's own measures for a generated name.
const (
	maxPrefix    = 58
	suffixLength = 5
)

// createGenerated draws the name as the server would, so that a request whose answer is lost can be sent again.
// A name that was already taken is a lost race, after which the caller comes back for another.
func createGenerated(ctx context.Context, objects dynamic.ResourceInterface, wanted *unstructured.Unstructured, options metav1.CreateOptions) (*unstructured.Unstructured, error) {
	object, prefix := wanted.DeepCopy(), wanted.GetGenerateName()
	object.SetName(prefix[:min(len(prefix), maxPrefix)] + rand.String(suffixLength))
	watched, maybeActed := cluster.WithRetryWatch(ctx)
	created, err := objects.Create(watched, object, options)
	if err == nil || !maybeActed() {
		return created, err
	}
	if apierrors.IsAlreadyExists(err) {
		if created, err = objects.Get(ctx, object.GetName(), metav1.GetOptions{}); err == nil {
			return created, nil
		}
	}
	// The cause loses its kind, so that nothing takes it for a reason to create another.
	return nil, fmt.Errorf("%s. The server may have acted on the request, so look for %s before running it again", err.Error(), object.GetName())
}
