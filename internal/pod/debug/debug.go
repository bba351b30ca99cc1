// Package debug puts an image's tools beside a container that has none, in an ephemeral container.
package debug

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/pod"
	"kubeplay/internal/ready"
)

const namePrefix = "kubeplay-debug-"

// ErrNotAdded is a dry run's answer if it would have to add a container.
var ErrNotAdded = errors.New("the pod has no debug container yet, and check mode adds none")

// Request asks for a debug container.
type Request struct {
	Target pod.Container
	// Pod is the target's, as just read.
	Pod     *corev1.Pod
	Image   string
	Timeout time.Duration
	DryRun  bool
}

// Container is a running debug container, which has the target's user and sees its processes.
type Container struct {
	pod.Container
	// Process is the folder of the target's main process, such as /proc/1.
	Process string
	// MayLeadToNode is set if that process's root directory is not known to differ from the node's, as after nsenter or chroot.
	MayLeadToNode bool
	// Added is set if the pod was changed.
	Added bool
}

// Ensure reuses a debug container if it can, since none can ever be removed. A user that only the target's image
// names is learnt through a first container, so then it adds two.
func (r Request) Ensure(ctx context.Context) (Container, error) {
	beside := Container{Container: r.Target}
	user := declaredUser(r.Pod, r.Target.Name)
	prefix := r.stem()
	for range 2 {
		var err error
		beside.Name = r.reusable(prefix)
		if beside.Name == "" {
			if r.DryRun {
				return beside, ErrNotAdded
			}
			beside.Name, err = r.add(ctx, user)
			if err != nil {
				return beside, err
			}
			beside.Added = true
		}
		r.Pod, err = r.awaitRunning(ctx, beside.Name)
		if err != nil {
			return beside, err
		}
		seen, err := probe(ctx, beside.Container, r.Pod, r.Target.Name)
		beside.Process = seen.process
		user = seen.target
		beside.MayLeadToNode = r.Pod.Spec.HostPID && seen.foreignRoot
		if err != nil || seen.own == seen.target {
			return beside, err
		}
		prefix = r.stemFor(user)
	}
	return beside, fmt.Errorf("the debug container %s did not get the user %d:%d of %s: check the pod's admission policies", beside.Name, user.uid, user.gid, r.Target)
}

// reusable names a debug container that has not ended.
func (r Request) reusable(prefix string) string {
	for _, container := range r.Pod.Spec.EphemeralContainers {
		if strings.HasPrefix(container.Name, prefix) && pod.StatusOf(r.Pod, container.Name).State.Terminated == nil {
			return container.Name
		}
	}
	return ""
}

func (r Request) add(ctx context.Context, user user) (string, error) {
	container := r.define(user)
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&container)
	if err != nil {
		return "", err
	}
	patch := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Pod", "spec": map[string]any{"ephemeralContainers": []any{fields}}}}
	patch.SetNamespace(r.Pod.Namespace)
	patch.SetName(r.Pod.Name)
	applier := &apply.Applier{Client: r.Target.Client, State: apply.Present, Subresource: apply.EphemeralContainers}
	if err := applier.Run(ctx, []*unstructured.Unstructured{patch})[0].Err; err != nil {
		return "", fmt.Errorf("cannot add a debug container: %w", err)
	}
	return container.Name, nil
}

var cannotStart = append([]string{"CreateContainerConfigError", "CreateContainerError", "RunContainerError"}, ready.PullFailures...)

func (r Request) awaitRunning(ctx context.Context, name string) (*corev1.Pod, error) {
	latest := r.Pod
	if pod.StatusOf(latest, name).State.Running != nil {
		return latest, nil
	}
	waiter := ready.Waiter{Client: r.Target.Client, Timeout: r.Timeout, Poll: time.Second}
	waiter.Goal.Rule = func(object *unstructured.Unstructured) ready.State {
		latest = &corev1.Pod{}
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, latest) // An empty pod is never met.
		switch state := pod.StatusOf(latest, name).State; {
		case state.Running != nil:
			return ready.State{Phase: ready.Met}
		case state.Terminated != nil:
			return ready.State{Phase: ready.Failed, Summary: fmt.Sprintf("the debug container ended: %s %s", state.Terminated.Reason, state.Terminated.Message)}
		case state.Waiting != nil && slices.Contains(cannotStart, state.Waiting.Reason):
			return ready.State{Phase: ready.Failed, Summary: fmt.Sprintf("the debug container cannot start: %s: %s", state.Waiting.Reason, state.Waiting.Message)}
		}
		return ready.State{Phase: ready.Pending, Summary: "the debug container has not started"}
	}
	if _, err := waiter.One(ctx, ready.Target{Resource: ready.Pods, Namespace: r.Pod.Namespace, Name: r.Pod.Name}); err != nil {
		return nil, notice.WithHint(err, "debug_image must be an image that the node can pull, with sh and sleep, such as busybox.")
	}
	return latest, nil
}
