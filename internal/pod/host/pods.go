package host

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
)

// RecentPods holds the pods that have just been read, so that most commands need not wait for a read of their own.
//
// A command needs its pod to find the right stream: after a forced deletion, the old container and its streams live on for a while.
type RecentPods struct {
	// MaxAge is how long a pod that has been read may stand for the live one, with Trust.
	MaxAge time.Duration
	// MaxAgeToVerify is the same with Verify. It must be too short for a pod to be deleted and its successor to start,
	// since that successor could have run the command.
	MaxAgeToVerify time.Duration
	read           sync.Map
}

// Reuse says what a command may do with a pod that was read a moment ago.
type Reuse int

const (
	// Ignore reads the pod again, and then starts the command.
	Ignore Reuse = iota
	// Verify starts the command at once, and reads the pod meanwhile. It suits a task's first step, since the task before it
	// may have deleted the pod.
	Verify
	// Trust starts the command with no read. It suits a task's later steps.
	Trust
)

// Address names a container as a host's variables do. Container may be empty.
type Address struct {
	Namespace, Pod, Container string
}

// Work is what is done in a container. The pod is nil if the user has no permission to read it.
type Work func(context.Context, pod.Container, *corev1.Pod)

// recentKey identifies a container as one user sees it.
type recentKey struct {
	user any
	Address
}

// recentPod is the outcome of a read that began at readAt.
type recentPod struct {
	pod    *corev1.Pod
	readAt time.Time
}

// Use finds a container as kubectl exec would, and calls work with it, at most once.
// If it returns an error, whatever work has found must not be reported as a success.
func (r *RecentPods) Use(ctx context.Context, client *cluster.Client, a Address, reuse Reuse, work Work) error {
	recent := r.reusable(recentKey{user: client.UserKey(), Address: a}, reuse)
	if recent == nil {
		c, current, err := r.find(ctx, client, a)
		if err == nil {
			work(ctx, c, current)
		}
		return err
	}
	c, err := pod.ContainerIn(ctx, client, recent, a.Container, pod.DefaultContainer)
	if err != nil {
		return err
	}
	if reuse == Trust {
		work(ctx, c, recent)
		return nil
	}

	workCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	parallel.All(
		func() { work(workCtx, c, recent) },
		func() { err = r.verify(ctx, client, a, recent.UID, cancel) },
	)
	return err
}

// verify reads a pod in which a command is under way, and returns an error unless it still has this UID, or may not be read.
// It cancels the command only if the pod is certainly gone, since a failed read is no reason to stop work halfway.
func (r *RecentPods) verify(ctx context.Context, client *cluster.Client, a Address, uid types.UID, cancelCommand func()) error {
	_, current, err := r.find(ctx, client, a)
	switch {
	case apierrors.IsNotFound(err), current != nil && current.UID != uid:
		cancelCommand()
		return fmt.Errorf("Pod %s/%s not found: it has just been deleted. The command may have run in its old container",
			a.Namespace, a.Pod)
	case current == nil && err != nil:
		return fmt.Errorf("The command may have run, but the pod %s/%s could not be read to confirm that: %w", a.Namespace, a.Pod, err)
	}
	return nil
}

// reusable returns the pod of the latest read, or nil if the pod must be read first.
func (r *RecentPods) reusable(key recentKey, reuse Reuse) *corev1.Pod {
	stored, found := r.read.Load(key)
	if !found {
		return nil
	}
	recent := stored.(recentPod)
	if reuse == Trust || reuse == Verify && time.Since(recent.readAt) < r.MaxAgeToVerify {
		return recent.pod
	}
	return nil
}

// find reads a container's pod, and keeps it for MaxAge if the container is running.
func (r *RecentPods) find(ctx context.Context, client *cluster.Client, a Address) (pod.Container, *corev1.Pod, error) {
	key := recentKey{user: client.UserKey(), Address: a}
	r.read.Delete(key)
	readAt := time.Now()
	c, current, err := pod.Find(ctx, client, a.Namespace, a.Pod, a.Container, pod.DefaultContainer)
	if err == nil && current != nil {
		recent := recentPod{pod: current, readAt: readAt}
		r.read.Store(key, recent)
		time.AfterFunc(r.MaxAge, func() { r.read.CompareAndDelete(key, recent) })
	}
	return c, current, err
}
