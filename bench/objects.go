package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

const mixedCount = 500

type kind struct {
	resource   schema.GroupVersionResource
	name, body string
}

var (
	configMaps  = kind{coreResource("configmaps"), "ConfigMap", `data: {colour: blue, size: "3"}`}
	deployments = kind{schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}, "Deployment", `spec:
  replicas: 0
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      containers:
        - {name: app, image: "registry.test/busybox:1", ports: [{containerPort: 8080}]}`}

	// The Deployments want no pods and the Services no address, so that any test cluster has room.
	mixedKinds = []kind{
		configMaps,
		{coreResource("secrets"), "Secret", `data: {word: Ymx1ZQ==}`},
		{coreResource("serviceaccounts"), "ServiceAccount", `automountServiceAccountToken: false`},
		{coreResource("services"), "Service", `spec: {clusterIP: None, ports: [{port: 80, targetPort: 8080}]}`},
		deployments,
	}

	benchLabel = metav1.ListOptions{LabelSelector: "bench"}
)

func coreResource(name string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Version: "v1", Resource: name}
}

// mixedObject returns the kind and manifest of one of the mixedCount objects.
func (t trial) mixedObject(i int) (kind, string) {
	k := mixedKinds[i%len(mixedKinds)]
	manifest := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: NAME, namespace: %s, labels: {bench: mixed}}\n%s\n",
		k.resource.GroupVersion(), k.name, t.namespace, k.body)
	return k, strings.ReplaceAll(manifest, "NAME", fmt.Sprintf("app-%d", i))
}

// mixedTask writes all those manifests to one file, and returns a task that must give a result for each.
func (t trial) mixedTask(moreOptions string) (string, error) {
	manifests := make([]string, mixedCount)
	for i := range manifests {
		_, manifests[i] = t.mixedObject(i)
	}
	path := filepath.Join(t.Home, "mixed.yml")
	task := fmt.Sprintf(`
- kubernetes.core.k8s: {src: %q, %s}
  register: written
  failed_when: written is failed or written.result.results | length != %d`, path, moreOptions, mixedCount)
	return task, os.WriteFile(path, []byte(strings.Join(manifests, "---\n")), 0o600)
}

func (t trial) objects(k kind) dynamic.ResourceInterface {
	return t.cluster.Resource(k.resource).Namespace(t.namespace)
}

// wantObjects asks the server itself how many objects have the bench label.
func (t trial) wantObjects(ctx context.Context, want int) error {
	found := 0
	for _, k := range mixedKinds {
		list, err := t.objects(k).List(ctx, benchLabel)
		if err != nil {
			return err
		}
		found += len(list.Items)
	}
	if found != want {
		return fmt.Errorf("the cluster has %d of the %d objects", found, want)
	}
	return nil
}

func (t trial) deleteObjects(ctx context.Context) error {
	for _, k := range mixedKinds {
		if err := t.objects(k).DeleteCollection(ctx, metav1.DeleteOptions{}, benchLabel); err != nil {
			return err
		}
	}
	return t.objects(replicaSets).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
}

var replicaSets = kind{resource: deployments.resource.GroupVersion().WithResource("replicasets")}
