package helm

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
)

// autoscalers are the field managers of the HorizontalPodAutoscaler and of KEDA.
var autoscalers = []string{"kube-controller-manager", "keda", "keda-operator"}

// IsExpected reports whether the drift is only a controller's ordinary work: an autoscaler has set the replicas, or a finished Job
// has been removed as its chart asks.
func (d Drift) IsExpected() bool {
	if d.Live == nil {
		return isKind(d.Restored, "Job.batch") && nested.Value(d.Restored.Object, "spec", "ttlSecondsAfterFinished") != nil
	}
	if !slices.ContainsFunc(d.Live.GetManagedFields(), autoscalerSetReplicas) {
		return false
	}
	scaled := d.Restored.DeepCopy()
	err := unstructured.SetNestedField(scaled.Object, nested.Value(d.Live.Object, "spec", "replicas"), "spec", "replicas")
	return err == nil && sameState(d.Live, scaled)
}

// autoscalerSetReplicas reports whether an entry of managedFields says that an autoscaler wrote spec.replicas.
func autoscalerSetReplicas(entry metav1.ManagedFieldsEntry) bool {
	if !slices.Contains(autoscalers, entry.Manager) || entry.FieldsV1 == nil {
		return false
	}
	var fields map[string]any
	return json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) == nil && nested.Value(fields, "f:spec", "f:replicas") != nil
}

// dropFilledPlaceholders removes from desired the fields that a chart leaves blank for a controller, and that live has a value for:
// the rules of an aggregated ClusterRole (fluxcd/helm-controller#1419), a caBundle, and the keys that a TLS Secret must have.
// To blank them again would take away permissions or break a webhook.
func dropFilledPlaceholders(desired, live Object) {
	switch {
	case isKind(desired, "ClusterRole.rbac.authorization.k8s.io") && desired.Object["aggregationRule"] != nil:
		delete(desired.Object, "rules")
	case isKind(desired, "Secret") && desired.Object["type"] == "kubernetes.io/tls":
		for _, key := range []string{"tls.crt", "tls.key", "ca.crt"} {
			dropIfFilled(desired.Object["data"], live.Object["data"], key)
			dropIfFilled(desired.Object["stringData"], live.Object["data"], key)
		}
	case isKind(desired, "APIService.apiregistration.k8s.io"):
		dropIfFilled(desired.Object["spec"], live.Object["spec"], "caBundle")
	case isKind(desired, "CustomResourceDefinition.apiextensions.k8s.io"):
		path := []string{"spec", "conversion", "webhook", "clientConfig"}
		dropIfFilled(nested.Value(desired.Object, path...), nested.Value(live.Object, path...), "caBundle")
	case desired.GroupVersionKind().Group == "admissionregistration.k8s.io":
		liveConfigs := map[string]any{}
		for _, webhook := range nested.Maps(live.Object, "webhooks") {
			liveConfigs[nested.Text(webhook, "name")] = webhook["clientConfig"]
		}
		for _, webhook := range nested.Maps(desired.Object, "webhooks") {
			dropIfFilled(webhook["clientConfig"], liveConfigs[nested.Text(webhook, "name")], "caBundle")
		}
	}
}

// dropIfFilled removes a key from the mapping desired if it is blank there, and has a value in the mapping live.
func dropIfFilled(desired, live any, key string) {
	fields := as[map[string]any](desired)
	if isBlank(fields[key]) && !isBlank(as[map[string]any](live)[key]) {
		delete(fields, key)
	}
}

// isBlank reports whether a value is null, empty, or the line feed in base64 that Kubebuilder writes for a caBundle.
func isBlank(value any) bool { return value == nil || value == "" || value == "Cg==" }

// isKind reports whether an object has a kind, which is spelled as Kind.group.
func isKind(object Object, kind string) bool {
	return object.GroupVersionKind().GroupKind().String() == kind
}
