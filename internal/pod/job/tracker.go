package job

import (
	"context"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
)

// maxFollowed is how many pods' logs are followed at a time. That of any other is read when the Job has ended.
const maxFollowed = 8

// tracker keeps the last state of a Job's pods and follows their logs, since the cluster may delete them before the Job ends.
type tracker struct {
	// lifetime ends the watch and the followers.
	lifetime context.Context
	client   *cluster.Client
	job      *unstructured.Unstructured
	// defined names the containers of the task's definition, the first of spec.containers first.
	defined     []string
	parallelism int

	mu   sync.Mutex
	pods map[string]*trackedPod
	// err says why the pods can't be read.
	err error
}

type trackedPod struct {
	*corev1.Pod
	gone bool
	// isChosen is set for the pod whose log the task returns.
	isChosen bool
	// logs has a follower for each container that has started, unless the pod is past maxFollowed.
	logs map[string]*follower
}

func (p *trackedPod) hasStopped() bool { return p.gone || hasEnded(p.Pod) }

func newTracker(lifetime context.Context, client *cluster.Client, definition, job *unstructured.Unstructured) *tracker {
	parallelism, _ := nested.Value(job.Object, "spec", "parallelism").(int64)
	t := &tracker{lifetime: lifetime, client: client, job: job, parallelism: int(max(parallelism, 1)), pods: map[string]*trackedPod{}}
	for _, list := range []string{"containers", "initContainers"} {
		for _, container := range nested.Maps(definition.Object, "spec", "template", "spec", list) {
			t.defined = append(t.defined, nested.Text(container, "name"))
		}
	}
	return t
}

func (t *tracker) selection() (query.Selection, error) {
	selector, err := pod.SelectorOf(t.job)
	if err != nil {
		return query.Selection{}, err
	}
	return query.Selection{Resource: ready.Pods, Namespace: t.job.GetNamespace(), Labels: selector.String()}, nil
}

// watch tracks the pods for the tracker's lifetime.
func (t *tracker) watch() {
	selection, err := t.selection()
	if err == nil {
		waiter := ready.Waiter{Client: t.client, Poll: time.Second}
		err = waiter.Watch(t.lifetime, selection, t.see)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.err = err
}

// refresh reads the pods now, since the watch may lag behind that of the Job.
func (t *tracker) refresh(ctx context.Context) {
	selection, err := t.selection()
	var objects []*unstructured.Unstructured
	if err == nil {
		objects, err = query.List(ctx, t.client, selection)
	}
	for _, object := range objects {
		t.see(object, false)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.err = err
}

func (t *tracker) see(object *unstructured.Unstructured, deleted bool) {
	seen := &corev1.Pod{}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, seen)
	if err != nil || !metav1.IsControlledBy(seen, t.job) || len(seen.Spec.Containers) == 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	tracked := t.pods[seen.Name]
	if tracked == nil {
		tracked = &trackedPod{Pod: seen}
		t.pods[seen.Name] = tracked
	}
	// A later deletion must not make a pod that failed by itself look as if it was killed.
	if !hasEnded(tracked.Pod) && !isOlder(seen, tracked.Pod) {
		tracked.Pod = seen
	}
	tracked.gone = tracked.gone || deleted
	t.forgetIrrelevant()
	if t.pods[seen.Name] != nil {
		t.followLogs(tracked)
	}
}

// forgetIrrelevant drops each pod that has stopped and can no longer decide the outcome, with its logs.
func (t *tracker) forgetIrrelevant() {
	stopped := slices.DeleteFunc(t.states(), func(p *corev1.Pod) bool { return !t.pods[p.Name].hasStopped() })
	var relevant []*corev1.Pod
	for _, how := range []ending{succeeded, failed, interrupted} {
		relevant = append(relevant, decidingPod(stopped, how, t.parallelism > 1))
	}
	for _, irrelevant := range stopped {
		if slices.Contains(relevant, irrelevant) || t.pods[irrelevant.Name].isChosen {
			continue
		}
		for _, log := range t.pods[irrelevant.Name].logs {
			log.cancel()
		}
		delete(t.pods, irrelevant.Name)
	}
}

func (t *tracker) followLogs(tracked *trackedPod) {
	if tracked.logs == nil {
		if t.followed() >= maxFollowed {
			return
		}
		tracked.logs = map[string]*follower{}
	}
	for _, status := range t.containersOf(tracked.Pod).workers() {
		hasStopped := status.State.Terminated != nil || tracked.gone
		switch log := tracked.logs[status.Name]; {
		case log == nil && hasRun(status):
			tracked.logs[status.Name] = t.follow(tracked.Name, status.Name, hasStopped)
		case log != nil && hasStopped:
			log.noteEnd()
		}
	}
}

// followed counts the running pods whose logs are followed.
func (t *tracker) followed() int {
	count := 0
	for _, tracked := range t.pods {
		if tracked.logs != nil && !tracked.hasStopped() {
			count++
		}
	}
	return count
}

func (t *tracker) follow(podName, container string, hasStopped bool) *follower {
	open := func(ctx context.Context, options *corev1.PodLogOptions) (io.ReadCloser, error) {
		options.Container = container
		return t.client.Typed().CoreV1().Pods(t.job.GetNamespace()).GetLogs(podName, options).Stream(ctx)
	}
	return follow(t.lifetime, open, t.logLimit(), hasStopped)
}

// logLimit returns the most bytes to keep of one log. Pods that run together share the memory.
func (t *tracker) logLimit() int {
	return pod.MaxOutput / min(t.parallelism, maxFollowed)
}

// followerOf returns the follower of a container's log, or nil if it never ran. One that was not followed is read now.
func (t *tracker) followerOf(podName string, status corev1.ContainerStatus) *follower {
	t.mu.Lock()
	defer t.mu.Unlock()
	if tracked := t.pods[podName]; tracked != nil && tracked.logs[status.Name] != nil {
		tracked.isChosen = true
		return tracked.logs[status.Name]
	}
	if !hasRun(status) {
		return nil
	}
	return t.follow(podName, status.Name, true)
}

// snapshot returns the last state of each pod that still matters, and the error that keeps them from being read.
func (t *tracker) snapshot() ([]*corev1.Pod, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.states(), t.err
}

// allStopped reports whether no pod is known or suspected to be running.
func (t *tracker) allStopped() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	isActive := func(tracked *trackedPod) bool { return !tracked.hasStopped() }
	return t.err == nil && !slices.ContainsFunc(slices.Collect(maps.Values(t.pods)), isActive)
}

func (t *tracker) states() []*corev1.Pod {
	states := make([]*corev1.Pod, 0, len(t.pods))
	for _, tracked := range t.pods {
		states = append(states, tracked.Pod)
	}
	return states
}

func (t *tracker) containersOf(p *corev1.Pod) containers {
	return containers{pod: p, defined: t.defined}
}

// isOlder reports whether a state of a pod is known to precede another.
func isOlder(a, b *corev1.Pod) bool {
	order, err := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion)
	return err == nil && order < 0
}
