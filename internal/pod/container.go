// Package pod runs commands in containers, and reads their logs.
package pod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/predict"
)

// DefaultContainerAnnotation is the pod annotation that names the container which kubectl uses by default.
const DefaultContainerAnnotation = "kubectl.kubernetes.io/default-container"

// Container identifies a container of a pod. If Name is empty, the server uses the pod's only container.
type Container struct {
	Client               *cluster.Client
	Namespace, Pod, Name string
	// Runner, if set, runs the commands of Exec.
	Runner Runner
}

// Runner runs a container's commands in a way of its own, such as over a stream that is open already.
type Runner interface {
	// Exec has the contract of Container.Exec.
	Exec(ctx context.Context, command Command) (exitCode int, err error)
}

func (c Container) String() string {
	if c.Name == "" {
		return fmt.Sprintf("pod %s/%s", c.Namespace, c.Pod)
	}
	return fmt.Sprintf("container %s of pod %s/%s", c.Name, c.Namespace, c.Pod)
}

// Choice is the rule for choosing a container when the task names none.
type Choice int

// The rules for choosing a container.
const (
	FirstContainer   Choice = iota // the first, with a warning if kubectl would take another
	OnlyContainer                  // the only one
	DefaultContainer               // kubectl's: the one that the pod's annotation names, or else the first
)

// Find reads a pod, and returns it with the named container, or the one that choice selects. The container must be running.
// If reading the pod is forbidden, Find returns a nil pod and no error, since the user may still have permission to exec.
func Find(ctx context.Context, client *cluster.Client, namespace, name, container string, choice Choice) (Container, *corev1.Pod, error) {
	c := Container{Client: client, Namespace: namespace, Pod: name, Name: container}
	pod, err := c.getPod(ctx)
	if apierrors.IsForbidden(err) {
		return c, nil, nil
	}
	if err != nil {
		return c, nil, err
	}
	c, err = ContainerIn(ctx, client, pod, container, choice)
	return c, pod, err
}

// ContainerIn is like Find, for a pod that the caller has just read.
func ContainerIn(ctx context.Context, client *cluster.Client, pod *corev1.Pod, container string, choice Choice) (c Container, err error) {
	c = Container{Client: client, Namespace: pod.Namespace, Pod: pod.Name, Name: container}
	if c.Name == "" {
		c.Name, err = ChooseContainer(ctx, pod, choice)
		if err != nil {
			return c, err
		}
	}
	err = checkRunning(pod, c.Name)
	if err != nil {
		return c, cmp.Or(predict.Of(client).CheckPodsKnown(pod.Namespace), err)
	}
	return c, nil
}

// getPod reads the container's pod from the server.
func (c Container) getPod(ctx context.Context) (*corev1.Pod, error) {
	if c.Namespace == "" || c.Pod == "" {
		return nil, errors.New("a pod's name and namespace must not be empty")
	}
	pod, err := c.Client.Typed().CoreV1().Pods(c.Namespace).Get(ctx, c.Pod, metav1.GetOptions{})
	return pod, c.wrapNotFound(err)
}

// podNotFoundError wraps the server's 404 for a pod in the message that playbooks match.
type podNotFoundError struct {
	error
	Container
}

func (e podNotFoundError) Error() string {
	return fmt.Sprintf("Pod %s/%s not found.", e.Namespace, e.Pod)
}
func (e podNotFoundError) Unwrap() error { return e.error }

// IsMissing reports whether the error says that the pod does not exist.
func IsMissing(err error) bool {
	_, missing := errors.AsType[podNotFoundError](err)
	return missing
}

// wrapNotFound returns a podNotFoundError if err says that the container's pod does not exist, and otherwise err.
func (c Container) wrapNotFound(err error) error {
	if apierrors.IsNotFound(err) && strings.Contains(err.Error(), fmt.Sprintf("pods %q not found", c.Pod)) {
		return cmp.Or[error](predict.Of(c.Client).CheckPodsKnown(c.Namespace), podNotFoundError{err, c})
	}
	return err
}

// ChooseContainer returns the name of the container to use when the task names none.
func ChooseContainer(ctx context.Context, pod *corev1.Pod, choice Choice) (string, error) {
	names := containerNames(pod.Spec.Containers)
	if len(names) == 0 {
		return "", fmt.Errorf("Pod %s/%s has no containers", pod.Namespace, pod.Name)
	}
	if choice == OnlyContainer && len(names) > 1 {
		return "", notice.WithHint(errors.New("Pod contains more than 1 container, option 'container' should be set"),
			"Choose one of %s.", strings.Join(names, ", "))
	}
	first := names[0]
	annotated := pod.Annotations[DefaultContainerAnnotation]
	if annotated == first || !slices.Contains(allContainerNames(pod), annotated) {
		return first, nil
	}
	if choice == DefaultContainer {
		return annotated, nil
	}
	notice.Warn(ctx, "Using container %s, the pod's first, where kubectl would use %s. Set container to choose.", first, annotated)
	return first, nil
}

func containerNames(containers []corev1.Container) []string {
	names := make([]string, len(containers))
	for i := range containers {
		names[i] = containers[i].Name
	}
	return names
}

// allContainerNames lists the pod's init, regular and ephemeral containers, which is the order in which they start.
func allContainerNames(pod *corev1.Pod) []string {
	names := containerNames(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers))
	for i := range pod.Spec.EphemeralContainers {
		names = append(names, pod.Spec.EphemeralContainers[i].Name)
	}
	return names
}

// SpecOf returns the named regular or init container from the pod's spec. It is empty if there is none.
func SpecOf(pod *corev1.Pod, name string) corev1.Container {
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		if container.Name == name {
			return container
		}
	}
	return corev1.Container{}
}

// StatusOf returns a container's status, which is empty until the kubelet reports one.
func StatusOf(pod *corev1.Pod, name string) corev1.ContainerStatus {
	statuses := slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses, pod.Status.EphemeralContainerStatuses)
	for _, status := range statuses {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// ContainerNotRunning reports whether the pod has the named container and it is not running.
// An empty name means the container that kubectl would use.
func ContainerNotRunning(ctx context.Context, pod *corev1.Pod, name string) bool {
	if name == "" {
		name, _ = ChooseContainer(ctx, pod, DefaultContainer) // A pod with no containers has none to wait for.
	}
	return slices.Contains(allContainerNames(pod), name) && StatusOf(pod, name).State.Running == nil
}

// checkRunning returns an error, with a hint that gives the cause, unless the pod has the named container and it is running.
func checkRunning(pod *corev1.Pod, name string) error {
	if names := allContainerNames(pod); !slices.Contains(names, name) {
		return notice.WithHint(fmt.Errorf("Pod has no container %s", name),
			"%s/%s has %s.", pod.Namespace, pod.Name, strings.Join(names, ", "))
	}
	why := "the pod is " + string(pod.Status.Phase)
	switch state := StatusOf(pod, name).State; {
	case state.Running != nil:
		return nil
	case state.Waiting != nil:
		why = "it is waiting, with reason " + state.Waiting.Reason
	case state.Terminated != nil:
		why = fmt.Sprintf("it ended with exit code %d", state.Terminated.ExitCode)
	}
	return notice.WithHint(fmt.Errorf("Pod container %s is not started", name), "In %s/%s, %s.", pod.Namespace, pod.Name, why)
}
