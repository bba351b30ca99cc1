// Package debug adds an ephemeral container to a pod, to provide tools for a container whose image has none.
package debug

import (
	"cmp"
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

const baseNamePrefix = "kubeplay-debug-"

// ErrNotAdded is returned by a dry run that would have to add a container.
var ErrNotAdded = errors.New("the pod has no debug container yet, and check mode adds none")

// Request describes the debug container that a task needs.
type Request struct {
	Target pod.Container
	// Pod is the target's pod, as just read.
	Pod     *corev1.Pod
	Image   string
	Timeout time.Duration
	DryRun  bool
	// StartHint, if set, replaces the hint for a container that does not start.
	StartHint string
}

// Container is a running debug container, which sees the target's processes.
type Container struct {
	pod.Container
	// Process is the /proc directory of the target's main process, such as /proc/1.
	Process string
	// ProcessUser is the user of that process, and user that of the debug container.
	ProcessUser, user User
	// MayHaveNodeRoot is set if that process's root directory may be the node's, as after nsenter or chroot.
	MayHaveNodeRoot bool
	// Added is set if the pod was changed.
	Added bool
}

// Ensure returns a running debug container with the user of the target's main process.
// It reuses one if it can, since an ephemeral container can't be removed.
// If only the target's image specifies its user, a first container discovers that user, and a second one is added to run as it.
func (r Request) Ensure(ctx context.Context) (Container, error) {
	first, err := r.ensure(ctx, r.namePrefix(), DeclaredUser(r.Pod, r.Target.Name))
	if err != nil || first.user == first.ProcessUser {
		return first, err
	}
	second, err := r.EnsureAs(ctx, first.ProcessUser)
	second.Added = second.Added || first.Added
	return second, err
}

// EnsureAs is Ensure for a debug container that runs as this user, whichever the target's main process has.
// It updates r.Pod, so that it can be called again.
func (r *Request) EnsureAs(ctx context.Context, user User) (Container, error) {
	debugContainer, err := r.ensure(ctx, r.namePrefixFor(user), user)
	if err == nil && debugContainer.user != user {
		err = fmt.Errorf("the debug container %s did not get the user %d:%d of %s: check the pod's admission policies",
			debugContainer.Name, user.UID, user.GID, r.Target)
	}
	return debugContainer, err
}

// ensure returns a running debug container whose name has the prefix. If there is none, it adds one that runs as user.
func (r *Request) ensure(ctx context.Context, prefix string, user User) (debugContainer Container, err error) {
	debugContainer.Container = r.Target
	debugContainer.Name = r.findReusable(prefix)
	if debugContainer.Name == "" {
		if r.DryRun {
			return debugContainer, ErrNotAdded
		}
		debugContainer.Name, err = r.add(ctx, user)
		if err != nil {
			return debugContainer, err
		}
		debugContainer.Added = true
	}
	latest, err := r.awaitRunning(ctx, debugContainer.Name)
	if err != nil {
		return debugContainer, err
	}
	r.Pod = latest
	probed, err := probe(ctx, debugContainer.Container, r.Pod, r.Target.Name)
	debugContainer.Process = probed.process
	debugContainer.ProcessUser = probed.target
	debugContainer.user = probed.own
	debugContainer.MayHaveNodeRoot = r.Pod.Spec.HostPID && probed.mayShareInitRoot
	return debugContainer, err
}

// findReusable returns the name of an ephemeral container that has the prefix and has not terminated, or "" if there is none.
func (r Request) findReusable(prefix string) string {
	for _, container := range r.Pod.Spec.EphemeralContainers {
		if strings.HasPrefix(container.Name, prefix) && pod.StatusOf(r.Pod, container.Name).State.Terminated == nil {
			return container.Name
		}
	}
	return ""
}

// add adds a debug container that runs as user to the pod, and returns its name.
func (r Request) add(ctx context.Context, user User) (string, error) {
	container := r.containerSpec(user)
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&container)
	if err != nil {
		return "", err
	}
	patch := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1",
		"kind":       "Pod",
		"spec":       map[string]any{"ephemeralContainers": []any{fields}},
	}}
	patch.SetNamespace(r.Pod.Namespace)
	patch.SetName(r.Pod.Name)
	applier := &apply.Applier{Client: r.Target.Client, State: apply.Present, Subresource: apply.EphemeralContainers}
	if err := applier.Run(ctx, []*unstructured.Unstructured{patch})[0].Err; err != nil {
		return "", fmt.Errorf("cannot add a debug container: %w", err)
	}
	return container.Name, nil
}

// startFailures are the reasons for waiting from which a container is not expected to recover.
var startFailures = append([]string{"CreateContainerConfigError", "CreateContainerError", "RunContainerError"}, ready.PullFailures...)

// awaitRunning waits until the named debug container runs, and returns the pod as it is then.
func (r Request) awaitRunning(ctx context.Context, name string) (*corev1.Pod, error) {
	latest := r.Pod
	if pod.StatusOf(latest, name).State.Running != nil {
		return latest, nil
	}
	waiter := ready.Waiter{Client: r.Target.Client, Timeout: r.Timeout, Poll: time.Second}
	waiter.Goal.Rule = func(object *unstructured.Unstructured) ready.State {
		latest = &corev1.Pod{}
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, latest) // An empty pod counts as pending.
		return readiness(pod.StatusOf(latest, name).State)
	}
	if _, err := waiter.One(ctx, ready.Target{Resource: ready.Pods, Namespace: r.Pod.Namespace, Name: r.Pod.Name}); err != nil {
		const hint = "debug_image must be an image that the node can pull, with sh and sleep, such as busybox."
		return nil, notice.WithHint(err, "%s", cmp.Or(r.StartHint, hint))
	}
	return latest, nil
}

// readiness converts a debug container's state to that of the wait for it.
func readiness(state corev1.ContainerState) ready.State {
	switch {
	case state.Running != nil:
		return ready.State{Phase: ready.Met}
	case state.Terminated != nil:
		summary := fmt.Sprintf("the debug container ended: %s %s", state.Terminated.Reason, state.Terminated.Message)
		return ready.State{Phase: ready.Failed, Summary: summary}
	case state.Waiting != nil && slices.Contains(startFailures, state.Waiting.Reason):
		summary := fmt.Sprintf("the debug container cannot start: %s: %s", state.Waiting.Reason, state.Waiting.Message)
		return ready.State{Phase: ready.Failed, Summary: summary}
	}
	return ready.State{Phase: ready.Pending, Summary: "the debug container has not started"}
}
