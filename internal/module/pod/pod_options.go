package pod

import (
	"context"
	"errors"
	"fmt"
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

// podsAtOnce bounds the pods that a task with all_pods works on at a time.
const podsAtOnce = 8

// podOptions are those of the doc fragment kubeplay.core.pod.
type podOptions struct {
	DebugImage     string   `option:"debug_image"`
	LabelSelectors []string `option:"label_selectors"`
	Namespace      string   `option:"namespace"`
	Pod            string   `option:"pod"`
	WaitTimeout    int64    `option:"wait_timeout"`
	Workload       string   `option:"workload"`
}

var waysToAPod = []string{"pod", "workload", "label_selectors"}

// check refuses an empty way to a pod, which must not come to mean any pod.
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

func (o podOptions) picks() bool { return o.Workload != "" || o.LabelSelectors != nil }

// search returns the search for the task's pods.
func (o podOptions) search(client *cluster.Client, usable func(*corev1.Pod) bool) (pick.Pods, error) {
	if o.Namespace == "" {
		return pick.Pods{}, errors.New("Namespace is required: set namespace")
	}
	selector, err := query.ParseSelector(o.LabelSelectors)
	return pick.Pods{
		Client: client, Namespace: o.Namespace, Workload: o.Workload, Selector: selector, Usable: usable, Timeout: options.Seconds(o.WaitTimeout),
	}, err
}

// pick returns the best pod that is usable. With all, it returns every live pod, usable or not.
func (o podOptions) pick(ctx context.Context, client *cluster.Client, usable func(*corev1.Pod) bool, all bool) ([]*corev1.Pod, error) {
	search, err := o.search(client, usable)
	if err != nil {
		return nil, err
	} else if all {
		return search.All(ctx)
	}
	found, err := search.Find(ctx)
	if err != nil {
		return nil, err
	}
	return found.Usable[:1], nil
}

// beside returns a debug container for the target, whose pod is nil if the role may not read it.
func (o podOptions) beside(ctx context.Context, t *task.Task, target pod.Container, found *corev1.Pod) (debug.Container, error) {
	if found == nil {
		return debug.Container{}, fmt.Errorf("debug_image needs the right to get the pod %s/%s", target.Namespace, target.Pod)
	}
	return debug.Request{Target: target, Pod: found, Image: o.DebugImage, Timeout: options.Seconds(o.WaitTimeout), DryRun: t.CheckMode}.Ensure(ctx)
}

// orDebugImage is for a failure that is due to a tool which the image lacks.
func (o podOptions) orDebugImage(err error) error {
	if o.DebugImage != "" {
		return fmt.Errorf("%w. Choose a debug_image that has it", err)
	}
	return fmt.Errorf("%w. To bring tools from another image, set debug_image, such as busybox", err)
}

// podWork returns a result even when it fails. limit bounds its output.
type podWork func(pod *corev1.Pod, limit int) (ansible.Result, error)

// errLeftOut is what a podWork returns for a pod that turns out not to count.
var errLeftOut = errors.New("the pod is left out")

// onPod runs work on one pod, whose result is then the task's.
func onPod(found *corev1.Pod, work podWork) (ansible.Result, error) {
	result, err := work(found, pod.MaxOutput)
	return result.With("pod", found.Name), err
}

// onEachPod runs work on every pod, whatever becomes of the others, and gives each an equal share of the output's limit.
func onEachPod(t *task.Task, pods []*corev1.Pod, work podWork) (ansible.Result, error) {
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	items := make([]ansible.Result, len(pods))
	parallel.Each(len(pods), podsAtOnce, func(i int) {
		item, err := work(pods[i], pod.MaxOutput/len(pods))
		if errors.Is(err, errLeftOut) {
			return
		} else if err != nil {
			t.MarkFailed(item, err)
		}
		items[i] = item.With("pod", pods[i].Name).With("failed", item["failed"] == true)
	})
	items = slices.DeleteFunc(items, func(item ansible.Result) bool { return item == nil })
	if len(items) == 0 {
		return ansible.Result{"pods": items}, errors.New("every pod was left out, and the warnings say why")
	}
	result := ansible.Result{"pods": items, "changed": slices.ContainsFunc(items, func(item ansible.Result) bool { return item["changed"] == true })}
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
