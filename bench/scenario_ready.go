package main

import (
	"context"
	"errors"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"kubeplay/internal/base/nested"
)

// deployAndWait sets minReadySeconds, so that the wait has begun by the time the Deployment turns ready.
const deployAndWait = `
- kubernetes.core.k8s:
    wait: true
    definition:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app, namespace: "{{ ns }}", labels: {bench: ready}}
      spec:
        minReadySeconds: 1
        selector: {matchLabels: {app: app}}
        template:
          metadata: {labels: {app: app}}
          spec:
            terminationGracePeriodSeconds: 0
            containers:
              - {name: app, image: "registry.test/busybox:1", command: [sleep, "600"]}`

var readiness = scenario{
	name: "ready", title: "From a Deployment turning ready to the task's end", unit: "s", targetUnder: 0.3,
	measure: func(ctx context.Context, t trial) (float64, error) {
		// From version 0, the watch need not wait for the server's cache to catch up.
		watcher, err := t.objects(deployments).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
		if err != nil {
			return 0, err
		}
		defer watcher.Stop()
		turnedReady := make(chan time.Time, 1)
		go reportAvailable(watcher, turnedReady)

		var ended time.Time
		_, err = t.run(ctx, playbook{tasks: deployAndWait, ok: 1, changed: 1, onLine: func(line string) {
			if strings.HasPrefix(line, "changed: [localhost]") {
				ended = time.Now()
			}
		}})
		if err != nil {
			return 0, err
		}
		select {
		case ready := <-turnedReady:
			return ended.Sub(ready).Seconds(), nil
		default:
			return 0, errors.New("the run ended before the Deployment was ready")
		}
	},
}

// reportAvailable sends the time at which the watched Deployment first has an available replica.
func reportAvailable(watcher watch.Interface, at chan<- time.Time) {
	for event := range watcher.ResultChan() {
		if deployment, isObject := event.Object.(*unstructured.Unstructured); isObject {
			if available := nested.Number(deployment.Object, "status", "availableReplicas"); available > 0 {
				at <- time.Now()
				return
			}
		}
	}
}
