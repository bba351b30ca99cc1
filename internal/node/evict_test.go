package node

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestProgressNamesThePodThatHoldsTheDrainUp(t *testing.T) {
	budget := apierrors.NewTooManyRequests("no", 0)
	budget.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause}}
	pending := []*eviction{
		{pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}, terminating: true},
		{pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}, refusal: budget},
	}
	if line := (Node{Name: "a"}).progress(pending, 5); line != "Node a: 2 of 5 pods left; shop/db: held by a disruption budget" {
		t.Error(line)
	}
}
