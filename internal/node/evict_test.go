package node

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestProgressNamesBlockedPod(t *testing.T) {
	budget := apierrors.NewTooManyRequests("no", 0)
	budget.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause}}
	pending := []*eviction{
		{pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}, terminating: true},
		{pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}, err: budget},
	}
	if line := (Node{Name: "a"}).progress(pending, 5); line != "Node a: 2 of 5 pods left; shop/db: held by a disruption budget" {
		t.Error(line)
	}
}

func TestTerminatesInTime(t *testing.T) {
	terminating := metav1.ObjectMeta{DeletionTimestamp: new(metav1.Unix(1, 0)), DeletionGracePeriodSeconds: new(int64(30))}
	for name, c := range map[string]struct {
		pod   metav1.ObjectMeta
		grace *int64
		want  bool
	}{
		"running":                 {},
		"no grace period is set":  {pod: terminating, want: true},
		"the same grace period":   {terminating, new(int64(30)), true},
		"a shorter one is needed": {terminating, new(int64(5)), false},
	} {
		t.Run(name, func(t *testing.T) {
			if got := terminatesInTime(&corev1.Pod{ObjectMeta: c.pod}, c.grace); got != c.want {
				t.Errorf("got %t", got)
			}
		})
	}
}
