package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"kubeplay/bench/rig"
	"kubeplay/internal/base/parallel"
	"kubeplay/tests/rig/testcluster"
)

const (
	fewPods  = 500
	manyPods = 5000
)

var largeInventory = scenario{
	name: "inventory", title: "Inventory of 5,000 pods: the time for each, against that among 500",
	unit: "%", targetUnder: 150, onlyKubeplay: true,
	measure: func(ctx context.Context, t trial) (figure float64, err error) {
		config, err := clientcmd.BuildConfigFromFlags("", t.directKubeconfig)
		if err != nil {
			return 0, err
		}
		config.QPS = -1
		client, err := typedcorev1.NewForConfig(config)
		if err != nil {
			return 0, err
		}
		defer func() {
			err = errors.Join(err, client.Pods(t.namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
		}()
		took := map[int]time.Duration{}
		created := 0
		for _, count := range []int{0, fewPods, manyPods} {
			failures := make([]error, count-created)
			parallel.Each(len(failures), 16, func(i int) {
				labels := map[string]string{"app": fmt.Sprintf("app-%d", (created+i)/10), "tier": "web"}
				meta := metav1.ObjectMeta{Name: fmt.Sprintf("pod-%d", created+i), Namespace: t.namespace, Labels: labels}
				failures[i] = testcluster.UnscheduledPod(ctx, client, meta)
			})
			if err := errors.Join(failures...); err != nil {
				return 0, err
			}
			created = count
			took[count], err = t.timeInventory(ctx, count)
			if err != nil {
				return 0, err
			}
		}
		fmt.Fprintln(os.Stderr, "the inventory's time, by the number of pods:", took)
		return 100 * millisecondsEach(took[manyPods]-took[0], manyPods) / millisecondsEach(took[fewPods]-took[0], fewPods), nil
	},
}

// timeInventory returns the median time that Ansible takes to load the inventory and name its hosts.
func (t trial) timeInventory(ctx context.Context, hosts int) (time.Duration, error) {
	path := filepath.Join(t.Home, "k8s.yml")
	if err := os.WriteFile(path, []byte("plugin: kubeplay.core.k8s\nconnections: [{namespaces: ["+t.namespace+"]}]"), 0o600); err != nil {
		return 0, err
	}
	times := make([]time.Duration, 3)
	for i := range times {
		start := time.Now()
		output, err := t.Command(ctx, "ansible", "all", "--list-hosts", "--inventory", path).CombinedOutput()
		times[i] = time.Since(start)
		if err != nil || !strings.Contains(string(output), fmt.Sprintf("hosts (%d):", hosts)) {
			return 0, errors.Join(err, fmt.Errorf("the inventory should have %d hosts:\n%s", hosts, rig.Tail(string(output))))
		}
	}
	return median(times), nil
}
