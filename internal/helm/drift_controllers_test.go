package helm

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/tests/rig/testfaults"
)

// oneObject parses a document. It returns nil for an empty one.
func oneObject(t *testing.T, document string) Object {
	t.Helper()
	objects, err := Objects(document)
	testfaults.Must(t, err)
	if len(objects) == 0 {
		return nil
	}
	return objects[0]
}

func TestDriftIsExpected(t *testing.T) {
	deployment := func(manager, field, spec string) string {
		return fmt.Sprintf(`{kind: Deployment, metadata: {managedFields: [{manager: %s, fieldsV1: {"f:spec": {"f:%s": {}}}}]}, spec: {%s}}`,
			manager, field, spec)
	}
	const controllers = "kube-controller-manager"
	restored := deployment("helm", "replicas", "replicas: 1")
	for name, test := range map[string]struct {
		live, restored string
		want           bool
	}{
		"autoscaled":            {deployment(controllers, "replicas", "replicas: 2"), restored, true},
		"autoscaled and edited": {deployment(controllers, "replicas", "replicas: 2, paused: true"), restored, false},
		"scaled by hand":        {deployment("kubectl", "replicas", "replicas: 2"), restored, false},
		"another field is its":  {deployment(controllers, "other", "replicas: 2"), restored, false},
		"an expired Job":        {"", "{apiVersion: batch/v1, kind: Job, spec: {ttlSecondsAfterFinished: 0}}", true},
		"a deleted Job":         {"", "{apiVersion: batch/v1, kind: Job, spec: {}}", false},
	} {
		if got := (Drift{Live: oneObject(t, test.live), Restored: oneObject(t, test.restored)}).IsExpected(); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestDropFilledPlaceholders(t *testing.T) {
	const (
		role    = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, %s}"
		tls     = "{apiVersion: v1, kind: Secret, type: kubernetes.io/tls, data: {%s}}"
		opaque  = "{apiVersion: v1, kind: Secret, data: {%s}}"
		service = "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, spec: {%s}}"
		crd     = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, " +
			"spec: {conversion: {webhook: {clientConfig: {%s}}}}}"
		webhooks = "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, " +
			"webhooks: [{name: a, clientConfig: {%s}}]}"
	)
	for name, test := range map[string]struct{ object, desired, live, want string }{
		"aggregated role":    {role, "aggregationRule: {}, rules: []", "rules: [{}]", "aggregationRule: {}"},
		"plain role":         {role, "rules: []", "rules: [{}]", "rules: []"},
		"half filled Secret": {tls, "tls.crt: '', tls.key: ''", "tls.crt: YQ==, tls.key: ''", "tls.key: ''"},
		"opaque Secret":      {opaque, "tls.crt: ''", "tls.crt: YQ==", "tls.crt: ''"},
		"APIService":         {service, "caBundle: ''", "caBundle: YQ==", ""},
		"conversion webhook": {crd, "caBundle: Cg==", "caBundle: YQ==", ""},
		"webhook":            {webhooks, "caBundle: ''", "caBundle: YQ==", ""},
		"the chart's own CA": {webhooks, "caBundle: Yg==", "caBundle: YQ==", "caBundle: Yg=="},
	} {
		with := func(fields string) Object { return oneObject(t, fmt.Sprintf(test.object, fields)) }
		desired := with(test.desired)
		dropFilledPlaceholders(desired, with(test.live))
		if diff := cmp.Diff(with(test.want), desired); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
