package module

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/pick"
)

// readPicked reads the log of a workload's best pod, or with all_pods, of every pod that has one.
func (o *k8sLogOptions) readPicked(ctx context.Context, t *task, client *cluster.Client, namespace string, options corev1.PodLogOptions) (ansible.Result, error) {
	ways, err := o.ways(t, namespace)
	if err != nil {
		return nil, err
	}
	choice := pod.LogChoice{Container: o.Container, All: o.AllContainers, Previous: o.Previous}
	hasLog := func(found *corev1.Pod) bool {
		_, logged := choice.In(ctx, found)
		return logged
	}
	// An evicted pod has seldom kept its log, so it does not end the wait for its replacement.
	search, err := ways.search(client, func(found *corev1.Pod) bool { return hasLog(found) && found.Status.Reason != "Evicted" })
	if err != nil {
		return nil, err
	}
	search.Wanted = "the log of a pod"
	search.Terminating = o.AllPods
	found, err := search.Find(ctx)
	if err != nil {
		return nil, err
	}
	read := func(found *corev1.Pod, limit int) (ansible.Result, error) {
		name, _ := choice.In(ctx, found)
		if usual, _ := pod.Choose(ctx, found, pod.DefaultContainer); o.Container == "" && !o.AllContainers && name != usual {
			notice.Warn(ctx, "The log of pod %s is that of its failing init container %s, since %s has not started.", found.Name, name, usual)
		}
		result, err := o.read(ctx, pod.Container{Client: client, Namespace: namespace, Pod: found.Name, Name: name}, options, limit)
		if err != nil && o.AllPods && lostItsLog(found, err) {
			notice.Warn(ctx, "Pod %s was left out: %v", found.Name, err)
			return nil, errLeftOut
		}
		if name != "" {
			result["container"] = name
		}
		return result, err
	}
	if !o.AllPods {
		return onPod(found.Usable[0], read)
	}
	pods := found.Usable
	for _, other := range found.Others {
		if hasLog(other) {
			pods = append(pods, other)
		} else if !o.Previous {
			notice.Warn(ctx, "Pod %s was left out, since it has no such log.", other.Name)
		}
	}
	return t.onEachPod(pods, read)
}

// lostItsLog tells a pod that has no log any more from one whose log could not be read.
// The node of a pod that was evicted, or is being deleted, may be gone itself.
func lostItsLog(found *corev1.Pod, err error) bool {
	leaving := found.DeletionTimestamp != nil || pick.Ended(found) && found.Status.Reason != ""
	return errors.Is(err, pod.ErrLogGone) || pod.IsMissing(err) ||
		leaving && (apierrors.IsBadRequest(err) || apierrors.IsNotFound(err) || apierrors.IsInternalError(err))
}

// ways returns the task's way to its pods, in the form that k8s_exec takes.
func (o *k8sLogOptions) ways(t *task, namespace string) (podOptions, error) {
	ways := podOptions{Namespace: namespace, Workload: o.Workload, WaitTimeout: o.WaitTimeout}
	if o.Name != "" {
		ways.Workload = o.Kind + "/" + o.Name
		if group, _, hasGroup := strings.Cut(o.APIVersion, "/"); hasGroup {
			ways.Workload = o.Kind + "." + group + "/" + o.Name
		}
	}
	if len(o.LabelSelectors) > 0 && ways.Workload != "" {
		return ways, errors.New("Only one of workload, name or label_selectors can be provided")
	}
	if ways.Workload == "" {
		ways.LabelSelectors = append([]string{}, o.LabelSelectors...)
	}
	return ways, ways.check(t)
}
