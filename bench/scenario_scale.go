package main

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

var scaleUnchanged = scenario{
	name: "scale", title: "30 `k8s_scale` tasks that change nothing, each", unit: "ms", ratio: 20,
	measure: func(ctx context.Context, t trial) (float64, error) {
		// The last of the mixed kinds is a Deployment with no replicas.
		k, manifest := t.mixedObject(len(mixedKinds) - 1)
		var object unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(manifest), &object.Object); err != nil {
			return 0, err
		}
		if _, err := t.objects(k).Create(ctx, &object, metav1.CreateOptions{}); err != nil {
			return 0, err
		}
		took, err := t.run(ctx, playbook{ok: taskCount, changed: 0, tasks: numbered(`
- name: Scale %d
  kubernetes.core.k8s_scale: {api_version: apps/v1, kind: Deployment, name: `+object.GetName()+`, namespace: "{{ ns }}", replicas: 0}`, taskCount)})
		return millisecondsEach(took, taskCount), err
	},
}
