package pod

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
)

// Log returns the container's log, or with all, those of the pod's containers one after another.
func (c Container) Log(ctx context.Context, options corev1.PodLogOptions, all bool, limit int) ([]byte, error) {
	names := []string{c.Name}
	if all {
		pod, err := c.read(ctx)
		if err != nil {
			return nil, err
		}
		names = containerNames(pod.Spec.Containers)
	}
	var log []byte
	for _, name := range names {
		options.Container, options.LimitBytes = name, new(int64(limit+1-len(log)))
		response := c.Client.Typed().CoreV1().Pods(c.Namespace).GetLogs(c.Pod, &options).Do(ctx)
		if err := response.Error(); err != nil {
			if missing, is := errors.AsType[missingError](c.named(err)); is {
				return nil, missing
			}
			return nil, fmt.Errorf("Unable to retrieve log from Pod due to: %w", err)
		}
		part, _ := response.Raw()
		if log = append(log, part...); len(log) > limit {
			return nil, fmt.Errorf("the log of %s passes the limit of %s; shorten it with tail_lines or since_seconds", c, sizeOf(limit))
		}
	}
	return log, nil
}

// SelectorOf returns the selector by which a workload or a Service chooses its pods.
func SelectorOf(owner *unstructured.Unstructured) (labels.Selector, error) {
	fields := nested.Map(owner.Object, "spec", "selector")
	var selector metav1.LabelSelector
	if fields["matchLabels"] == nil && fields["matchExpressions"] == nil {
		fields = map[string]any{"matchLabels": fields}
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector)
	if err != nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		return nil, fmt.Errorf("%s %s has no log of its own, and no selector of pods", owner.GetKind(), owner.GetName())
	}
	return metav1.LabelSelectorAsSelector(&selector)
}

// FirstMatching names the first pod that the selector chooses.
func FirstMatching(ctx context.Context, client *cluster.Client, namespace string, selector labels.Selector) (string, error) {
	pods, err := client.Typed().CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return "", err
	}
	if len(pods.Items) == 0 {
		return "", fmt.Errorf("No pods in namespace %s matched selector %s", namespace, selector)
	}
	return pods.Items[0].Name, nil
}
