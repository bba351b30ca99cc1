package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
)

const mixedCount = 500

// kind is a kind of object that the benchmark creates. body is its manifest below
// the metadata, where NAME stands for the object's name.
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

	// The Deployments have no replicas and the Services no address, so that any test cluster has room.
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
	return k, t.manifest(k, i)
}

// manifest returns the manifest of the object app-i in the trial's namespace.
func (t trial) manifest(k kind, i int) string {
	manifest := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: NAME, namespace: %s, labels: {bench: mixed}}\n%s\n",
		k.resource.GroupVersion(), k.name, t.namespace, k.body)
	return strings.ReplaceAll(manifest, "NAME", fmt.Sprintf("app-%d", i))
}

// create makes an object without Ansible, and returns its name.
func (t trial) create(ctx context.Context, k kind, manifest string) (string, error) {
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(manifest), &object.Object); err != nil {
		return "", err
	}
	_, err := t.objects(k).Create(ctx, &object, metav1.CreateOptions{})
	return object.GetName(), err
}

// mixedTask returns one task that writes all the mixed objects.
func (t trial) mixedTask(moreOptions string) (string, error) {
	manifests := make([]string, mixedCount)
	for i := range manifests {
		_, manifests[i] = t.mixedObject(i)
	}
	return t.taskFor(manifests, moreOptions)
}

// taskFor writes the manifests to one file, and returns a task that must give a result for each.
func (t trial) taskFor(manifests []string, moreOptions string) (string, error) {
	path := filepath.Join(t.Home, "objects.yml")
	task := fmt.Sprintf(`
- kubernetes.core.k8s: {src: %q, %s}
  register: written
  failed_when: written is failed or written.result.results | length != %d`, path, moreOptions, len(manifests))
	return task, os.WriteFile(path, []byte(strings.Join(manifests, "---\n")), 0o600)
}

func (t trial) objects(k kind) dynamic.ResourceInterface {
	return t.cluster.Resource(k.resource).Namespace(t.namespace)
}

// verifyObjectCount returns an error unless the server has that many objects with the bench label.
func (t trial) verifyObjectCount(ctx context.Context, want int) error {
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

// deleteObjects deletes the trial's labelled objects, and the ReplicaSets of its Deployments.
func (t trial) deleteObjects(ctx context.Context) error {
	for _, k := range mixedKinds {
		if err := t.deleteInPages(ctx, k); err != nil {
			return err
		}
	}
	return t.objects(replicaSets).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
}

// deleteInPages deletes the labelled objects of a kind in pages, so that each
// request ends well within the server's one-minute timeout.
func (t trial) deleteInPages(ctx context.Context, k kind) error {
	page := metav1.ListOptions{LabelSelector: benchLabel.LabelSelector, Limit: 2000}
	for {
		left, err := t.objects(k).List(ctx, page)
		if err != nil || len(left.Items) == 0 {
			return err
		}
		if err := t.objects(k).DeleteCollection(ctx, metav1.DeleteOptions{}, page); err != nil {
			return err
		}
	}
}

var replicaSets = kind{resource: deployments.resource.GroupVersion().WithResource("replicasets")}
