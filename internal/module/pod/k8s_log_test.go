package pod

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/pod"
)

func TestIsLogLost(t *testing.T) {
	terminating := corev1.Pod{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}}
	evicted := corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted"}}
	nodeError := apierrors.NewInternalError(errors.New("no route to the node"))
	for name, c := range map[string]struct {
		pod  corev1.Pod
		err  error
		want bool
	}{
		"the log is gone":                       {err: pod.ErrLogGone, want: true},
		"a running pod's node fails":            {err: nodeError},
		"a terminating pod's node fails":        {pod: terminating, err: nodeError, want: true},
		"an evicted pod's node fails":           {pod: evicted, err: nodeError, want: true},
		"an evicted pod without authentication": {pod: evicted, err: apierrors.NewUnauthorized("expired")},
	} {
		if got := isLogLost(&c.pod, c.err); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
