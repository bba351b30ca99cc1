package plugin

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/pod"
	"kubeplay/internal/pod/host"
)

// toolsFor returns the shell and the Python that the container's commands run with. current is its pod, or nil.
func (o connectionOptions) toolsFor(_ context.Context, _ pod.Container, _ *corev1.Pod, _ string) (host.Tools, error) {
	return host.OwnTools{}, nil
}
