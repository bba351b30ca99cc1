package pod

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/debug"
	"kubeplay/internal/pod/pick"
	"kubeplay/internal/query"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

// podConcurrency is the number of pods that a task with all_pods works on at a time.
const podConcurrency = 8

// podOptions holds the options of the doc fragment kubeplay.core.pod.
type podOptions struct {
	DebugImage     string   `option:"debug_image"`
	LabelSelectors []string `option:"label_selectors"`
	Namespace      string   `option:"namespace"`
	Pod            string   `option:"pod"`
	WaitTimeout    int64    `option:"wait_timeout"`
	Workload       string   `option:"workload"`
}

// podChoices are the mutually exclusive options by which a task chooses its pod.
var podChoices = []string{"pod", "workload", "label_selectors"}

// check rejects a task that chooses no pod, or whose workload or label_selectors is empty. Neither must come to mean any pod.
func (o podOptions) check(t *task.Task) error {
	switch {
	case o.Workload != "" || t.ArgIsEmpty("workload"):
		return pick.CheckWorkload(o.Workload)
	case o.LabelSelectors != nil:
		return options.CheckSelectors(o.LabelSelectors)
	case o.Pod == "" && !t.ArgIsEmpty("pod"):
		return notice.WithHint(errors.New("missing required arguments: pod"), "Give pod, workload or label_selectors.")
	}
	return nil
}

// searchesForPods reports whether the task chooses its pods by workload or label_selectors, and not by name.
func (o podOptions) searchesForPods() bool { return o.Workload != "" || o.LabelSelectors != nil }

// describePods names the task's pods in a message, without asking the cluster. all says that the task takes every match.
func (o podOptions) describePods(all bool) string {
	which := "a pod"
	if all {
		which = "every pod"
	}
	switch {
	case o.Workload != "":
		return fmt.Sprintf("%s of %s in the namespace %s", which, o.Workload, o.Namespace)
	case o.LabelSelectors != nil:
		return fmt.Sprintf("%s that matches %s in the namespace %s", which, strings.Join(o.LabelSelectors, ","), o.Namespace)
	}
	return "Pod " + path.Join(o.Namespace, o.Pod)
}

// search returns the search for the pods of the task's workload or selector. It waits for one that is usable.
func (o podOptions) search(client *cluster.Client, usable func(*corev1.Pod) bool) (pick.Pods, error) {
	if o.Namespace == "" {
		return pick.Pods{}, errors.New("Namespace is required: set namespace")
	}
	selector, err := query.ParseSelector(o.LabelSelectors)
	return pick.Pods{
		Client:    client,
		Namespace: o.Namespace,
		Workload:  o.Workload,
		Selector:  selector,
		Usable:    usable,
		Timeout:   options.Seconds(o.WaitTimeout),
	}, err
}

// pickPods returns the best pod that is usable. With all, it returns every live pod, usable or not.
func (o podOptions) pickPods(ctx context.Context, client *cluster.Client, usable func(*corev1.Pod) bool, all bool) ([]*corev1.Pod, error) {
	search, err := o.search(client, usable)
	if err != nil {
		return nil, err
	}
	if all {
		return search.All(ctx)
	}
	found, err := search.Find(ctx)
	if err != nil {
		return nil, err
	}
	return found.Usable[:1], nil
}

// debugContainer returns an ephemeral container with debug_image for the target, and adds it to the pod if it is not there yet.
// The pod is then added to `changes`. found is the target's pod, or nil if the user has no permission to read it.
func (o podOptions) debugContainer(ctx context.Context, t *task.Task, target pod.Container, found *corev1.Pod) (debug.Container, error) {
	if found == nil {
		return debug.Container{}, fmt.Errorf("debug_image needs permission to get the pod %s/%s", target.Namespace, target.Pod)
	}
	request := debug.Request{Target: target, Pod: found, Image: o.DebugImage, Timeout: options.Seconds(o.WaitTimeout), DryRun: t.CheckMode}
	container, err := request.Ensure(ctx)
	if container.Added || errors.Is(err, debug.ErrNotAdded) {
		added := map[string]any{"spec": map[string]any{"ephemeralContainers": []any{map[string]any{"image": o.DebugImage}}}}
		t.ListChange(task.Update, task.Named("v1", "Pod", target.Namespace, target.Pod), map[string]any{}, added)
	}
	return container, err
}

// suggestDebugImage adds the remedy to an error that is due to a tool which the image lacks.
func (o podOptions) suggestDebugImage(err error) error {
	if o.DebugImage != "" {
		return fmt.Errorf("%w. Choose a debug_image that has it", err)
	}
	return fmt.Errorf("%w. To bring tools from another image, set debug_image, such as busybox", err)
}

// podFunc does a task's work on one pod, and keeps at most outputLimit bytes of output.
// Its result is not nil, unless its error is errLeftOut.
type podFunc func(pod *corev1.Pod, outputLimit int) (ansible.Result, error)

// errLeftOut is returned by a podFunc for a pod that onEachPod is to leave out of the result.
var errLeftOut = errors.New("the pod is left out")

// onPod runs work on one pod, and returns that pod's result as the task's.
func onPod(found *corev1.Pod, work podFunc) (ansible.Result, error) {
	result, err := work(found, pod.MaxOutput)
	return result.With("pod", found.Name), err
}

// onEachPod runs work on every pod, even if it fails on some, and lists the results by pod name.
// The pods share the output limit equally. It returns an error if any pod failed, or if all were left out.
func onEachPod(t *task.Task, pods []*corev1.Pod, work podFunc) (ansible.Result, error) {
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	items := make([]ansible.Result, len(pods))
	parallel.Each(len(pods), podConcurrency, func(i int) {
		item, err := work(pods[i], pod.MaxOutput/len(pods))
		if errors.Is(err, errLeftOut) {
			return
		}
		if err != nil {
			t.MarkFailed(item, err)
		}
		items[i] = item.With("pod", pods[i].Name).With("failed", item["failed"] == true)
	})
	items = slices.DeleteFunc(items, func(item ansible.Result) bool { return item == nil })
	if len(items) == 0 {
		return ansible.Result{"pods": items}, errors.New("every pod was left out, and the warnings say why")
	}
	changed := slices.ContainsFunc(items, func(item ansible.Result) bool { return item["changed"] == true })
	result := ansible.Result{"pods": items, "changed": changed}
	var failures []string
	for _, item := range items {
		if item["failed"] == true {
			failures = append(failures, fmt.Sprintf("%s (%s)", item["pod"], item["msg"]))
		}
	}
	if len(failures) > 0 {
		return result, fmt.Errorf("%d of %d pods failed.%s", len(failures), len(items), notice.FormatList("Failed", failures))
	}
	return result, nil
}
