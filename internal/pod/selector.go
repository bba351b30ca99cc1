package pod

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
	"kubeplay/internal/predict"
)

// SelectorOf returns the selector by which a workload or a Service chooses its pods.
func SelectorOf(owner *unstructured.Unstructured) (labels.Selector, error) {
	fields := nested.Map(owner.Object, "spec", "selector")
	var selector metav1.LabelSelector
	// A Service's or a ReplicationController's selector is a plain map of labels.
	if fields["matchLabels"] == nil && fields["matchExpressions"] == nil {
		fields = map[string]any{"matchLabels": fields}
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector)
	if err != nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		return nil, fmt.Errorf("%s %s has no log of its own, and no selector of pods", owner.GetKind(), owner.GetName())
	}
	return metav1.LabelSelectorAsSelector(&selector)
}

// FirstMatching returns the name of the first pod in the namespace that matches the selector.
func FirstMatching(ctx context.Context, client *cluster.Client, namespace string, selector labels.Selector) (string, error) {
	pods, err := client.Typed().CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return "", err
	}
	if len(pods.Items) == 0 {
		none := fmt.Errorf("No pods in namespace %s matched selector %s", namespace, selector)
		return "", cmp.Or(predict.Of(client).CheckPodsKnown(namespace), none)
	}
	return pods.Items[0].Name, nil
}
