package module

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
func (o podOptions) check(t *task) error {
	switch {
	case o.Workload != "" || t.cameEmpty("workload"):
		return pick.CheckWorkload(o.Workload)
	case o.LabelSelectors != nil:
		return checkSelectors(o.LabelSelectors)
	case o.Pod == "" && !t.cameEmpty("pod"):
		return notice.WithHint(errors.New("missing required arguments: pod"), "Give pod, workload or label_selectors.")
	}
	return nil
}

func checkSelectors(selectors []string) error {
	if len(selectors) == 0 || slices.ContainsFunc(selectors, func(selector string) bool { return strings.TrimSpace(selector) == "" }) {
		return errors.New("label_selectors must hold a selector, and none of them may be empty")
	}
	_, err := query.ParseSelector(selectors)
	return err
}

func (o podOptions) picks() bool { return o.Workload != "" || o.LabelSelectors != nil }

// pick returns the best pod that is usable, or with all, each one.
func (o podOptions) pick(ctx context.Context, client *cluster.Client, usable func(*corev1.Pod) bool, all bool) ([]*corev1.Pod, error) {
	if o.Namespace == "" {
		return nil, errors.New("Namespace is required: set namespace")
	}
	selector, err := query.ParseSelector(o.LabelSelectors)
	if err != nil {
		return nil, err
	}
	found, err := pick.Pods{
		Client: client, Namespace: o.Namespace, Workload: o.Workload, Selector: selector, Usable: usable, Timeout: seconds(o.WaitTimeout),
	}.Find(ctx)
	if err != nil {
		return nil, err
	} else if !all {
		return found.Usable[:1], nil
	}
	for _, other := range found.Others {
		if !pick.Ended(other) {
			notice.Warn(ctx, "Pod %s was left out, since it is not ready or has no such log.", other.Name)
		}
	}
	slices.SortFunc(found.Usable, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return found.Usable, nil
}

// beside returns a debug container for the target, whose pod is nil if the role may not read it.
func (o podOptions) beside(ctx context.Context, t *task, target pod.Container, found *corev1.Pod) (debug.Beside, error) {
	if found == nil {
		return debug.Beside{}, fmt.Errorf("debug_image needs the right to get the pod %s/%s", target.Namespace, target.Pod)
	}
	return debug.Request{Target: target, Pod: found, Image: o.DebugImage, Timeout: seconds(o.WaitTimeout), DryRun: t.CheckMode}.Ensure(ctx)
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

// onPicked runs work on all the pods, or on the first, whose result is then the task's.
func (t *task) onPicked(pods []*corev1.Pod, all bool, work podWork) (ansible.Result, error) {
	if all {
		return t.onEachPod(pods, work)
	}
	result, err := work(pods[0], pod.MaxOutput)
	return result.With("pod", pods[0].Name), err
}

// onEachPod runs work on every pod, whatever becomes of the others, and gives each an equal share of the output's limit.
func (t *task) onEachPod(pods []*corev1.Pod, work podWork) (ansible.Result, error) {
	items := make([]ansible.Result, len(pods))
	parallel.Each(len(pods), podsAtOnce, func(i int) {
		item, err := work(pods[i], pod.MaxOutput/len(pods))
		if err != nil {
			t.fail(item, err)
		}
		items[i] = item.With("pod", pods[i].Name).With("failed", item["failed"] == true)
	})
	result := ansible.Result{"pods": items, "changed": slices.ContainsFunc(items, func(item ansible.Result) bool { return item["changed"] == true })}
	var failures []string
	for _, item := range items {
		if item["failed"] == true {
			failures = append(failures, fmt.Sprintf("%s (%s)", item["pod"], item["msg"]))
		}
	}
	if len(failures) > 0 {
		return result, fmt.Errorf("%d of %d pods failed.%s", len(failures), len(pods), notice.Listed("Failed", failures))
	}
	return result, nil
}
