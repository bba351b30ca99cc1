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
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/pick"
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
)

const (
	// maxFollowed is how many pods' logs are held at a time. That of any other is read when the Job has ended.
	maxFollowed = 100
	// maxLogShares is how many ways the limit of a log is divided among pods that run together.
	maxLogShares = 8
)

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
	// followed lists the pods whose logs are held.
	followed []*trackedPod
	// err says why the pods can't be read.
	err error
	// listedFor is the state of the Job for which refresh last ran, or nil if that failed.
	listedFor *unstructured.Unstructured
}

type trackedPod struct {
	*corev1.Pod
	// gone is set once the pod has been deleted.
	gone bool
	// isReported is set for the pod whose log the task returns.
	isReported bool
	// logs has a follower for each container that has started. It is nil for a pod that is not followed.
	logs map[string]*follower
}

func (p *trackedPod) hasStopped() bool { return p.gone || pick.Ended(p.Pod) }

// newTracker returns a tracker for job, which was created from definition. It knows no pods until watch or refresh runs.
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
		err = waiter.Watch(t.lifetime, selection, t.observe)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.err = err
}

// refresh lists the pods now, since their watch may lag behind that of the Job. job is the Job as just seen.
func (t *tracker) refresh(ctx context.Context, job *unstructured.Unstructured) {
	selection, err := t.selection()
	var objects []*unstructured.Unstructured
	if err == nil {
		objects, err = query.List(ctx, t.client, selection)
	}
	for _, object := range objects {
		t.observe(object, false)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.err = err
	t.listedFor = nil
	if err == nil {
		t.listedFor = job
	}
}

// isListedSinceFailure reports whether job has failed, and the pods were listed after it reached that state.
func (t *tracker) isListedSinceFailure(job *unstructured.Unstructured) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return failureCondition(job) != nil && t.listedFor != nil && t.listedFor.GetResourceVersion() == job.GetResourceVersion()
}

// observe records a state of a pod from the watch or a list, and updates the followers of its logs.
// It ignores pods that the Job does not control, and states older than the one that it has.
func (t *tracker) observe(object *unstructured.Unstructured, deleted bool) {
	seen := &corev1.Pod{}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, seen)
	if err != nil || len(seen.Spec.Containers) == 0 {
		return
	}
	seen.ManagedFields = nil
	t.mu.Lock()
	defer t.mu.Unlock()
	// A pod stays the Job's if it is orphaned.
	tracked := t.pods[seen.Name]
	if tracked == nil && !metav1.IsControlledBy(seen, t.job) {
		return
	}
	if tracked == nil {
		tracked = t.add(seen)
	}
	// A later deletion must not make a pod that failed by itself look as if it was killed.
	if !pick.Ended(tracked.Pod) && !isOlder(seen, tracked.Pod) {
		tracked.Pod = seen
	}
	tracked.gone = tracked.gone || deleted
	t.followLogs(tracked)
	t.dropOldLogs()
}

// add starts to track a pod, and to follow its logs if there is room. The caller must hold mu.
func (t *tracker) add(seen *corev1.Pod) *trackedPod {
	tracked := &trackedPod{Pod: seen}
	t.pods[seen.Name] = tracked
	if len(t.followed) < maxFollowed {
		tracked.logs = map[string]*follower{}
		t.followed = append(t.followed, tracked)
	}
	return tracked
}

// dropOldLogs frees the logs of one stopped pod if too many are held. It keeps those that are likeliest to be reported.
// The caller must hold mu.
func (t *tracker) dropOldLogs() {
	stopped := slices.DeleteFunc(slices.Clone(t.followed), func(tracked *trackedPod) bool {
		return !tracked.hasStopped() || tracked.isReported
	})
	if len(stopped) <= t.logShares()+1 {
		return
	}
	// Drop the oldest, unless it is the one that a failure would be blamed on.
	slices.SortStableFunc(stopped, func(a, b *trackedPod) int { return lastActive(a.Pod).Compare(lastActive(b.Pod)) })
	states := make([]*corev1.Pod, len(stopped))
	for i, tracked := range stopped {
		states[i] = tracked.Pod
	}
	dropped := stopped[0]
	if dropped.Pod == podToReport(states, failed, "", t.parallelism > 1) {
		dropped = stopped[1]
	}
	for _, log := range dropped.logs {
		log.cancel()
	}
	dropped.logs = nil
	t.followed = slices.DeleteFunc(t.followed, func(tracked *trackedPod) bool { return tracked == dropped })
}

// followLogs starts a follower for each of the pod's containers that has run, and tells it when the container has stopped.
// The caller must hold mu.
func (t *tracker) followLogs(tracked *trackedPod) {
	if tracked.logs == nil {
		return
	}
	for _, status := range t.containersOf(tracked.Pod).workers() {
		hasStopped := status.State.Terminated != nil || tracked.gone
		switch log := tracked.logs[status.Name]; {
		case log == nil && hasRun(status):
			tracked.logs[status.Name] = t.follow(tracked.Name, status.Name, hasStopped)
		case log != nil && hasStopped:
			log.markEnded()
		}
	}
}

// follow starts a follower for one container, with its share of the memory for logs.
func (t *tracker) follow(podName, container string, hasStopped bool) *follower {
	open := func(ctx context.Context, options *corev1.PodLogOptions) (io.ReadCloser, error) {
		options.Container = container
		return t.client.Typed().CoreV1().Pods(t.job.GetNamespace()).GetLogs(podName, options).Stream(ctx)
	}
	return follow(t.lifetime, open, pod.MaxOutput/t.logShares(), hasStopped)
}

// logShares returns how many pods share the memory for logs.
func (t *tracker) logShares() int {
	return min(t.parallelism, maxLogShares)
}

// followerOf returns the follower of a container's log, or nil if it never ran. One that was not followed is read now.
func (t *tracker) followerOf(podName string, status corev1.ContainerStatus) *follower {
	t.mu.Lock()
	defer t.mu.Unlock()
	tracked := t.pods[podName]
	if tracked != nil && tracked.logs[status.Name] != nil {
		tracked.isReported = true
		return tracked.logs[status.Name]
	}
	if !hasRun(status) {
		return nil
	}
	if tracked.logs == nil {
		notice.Warn(t.lifetime, "The Job has too many pods to hold every log, so that of %s may lack what the node has rotated away.",
			podName)
	}
	return t.follow(podName, status.Name, true)
}

// snapshot returns the last state of each pod, and the error that keeps them from being read.
func (t *tracker) snapshot() ([]*corev1.Pod, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	states := make([]*corev1.Pod, 0, len(t.pods))
	for _, tracked := range t.pods {
		states = append(states, tracked.Pod)
	}
	return states, t.err
}

// active names the pods that are not known to have stopped.
func (t *tracker) active() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.pods)), func(name string) bool { return t.pods[name].hasStopped() })
}

func (t *tracker) containersOf(p *corev1.Pod) containers {
	return containers{pod: p, defined: t.defined}
}

// isOlder reports whether a state of a pod is known to precede another.
func isOlder(a, b *corev1.Pod) bool {
	order, err := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion)
	return err == nil && order < 0
}
