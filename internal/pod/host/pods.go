package host

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
)

// RecentPods holds the pods that have just been read, since one task may run seven commands, and each needs its pod.
type RecentPods struct {
	// MaxAge is how long a pod that has been read may stand for the live one.
	MaxAge time.Duration
	read   sync.Map
}

// Address names a container as a host's variables do. Container may be empty.
type Address struct {
	Namespace, Pod, Container string
}

// recentKey identifies a container as one user sees it.
type recentKey struct {
	user any
	Address
}

// Find is pod.Find, with kubectl's choice of the container. With reuse, it reads the pod only if that was not done a moment ago.
// Only a task's later steps may reuse a pod, since an earlier task may have replaced it.
func (r *RecentPods) Find(ctx context.Context, client *cluster.Client, a Address, reuse bool) (pod.Container, *corev1.Pod, error) {
	key := recentKey{user: client.UserKey(), Address: a}
	if recent, found := r.read.Load(key); found && reuse {
		current := recent.(*corev1.Pod)
		c, err := pod.ContainerIn(ctx, client, current, a.Container, pod.DefaultContainer)
		return c, current, err
	}
	r.read.Delete(key)
	c, current, err := pod.Find(ctx, client, a.Namespace, a.Pod, a.Container, pod.DefaultContainer)
	if err == nil && current != nil {
		r.read.Store(key, current)
		time.AfterFunc(r.MaxAge, func() { r.read.CompareAndDelete(key, current) })
	}
	return c, current, err
}
