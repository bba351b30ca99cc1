package job

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/pod/pick"
	"kubeplay/internal/ready"
)

const (
	checkEvery = 250 * time.Millisecond
	// configGrace is how long a container may lack its configuration. An operator may be just about to write a Secret,
	// and the node tries again within this time.
	configGrace = 15 * time.Second
	// eventsEvery is the time between two reads of Events.
	eventsEvery = 2 * time.Second
)

var (
	// misconfigured matches the runtime's errors that no retry fixes. Others, such as a timeout, pass on a busy node.
	misconfigured = regexp.MustCompile(`no command specified|no users found|unable to find (user|group)`)
	missingVolume = regexp.MustCompile(`(secret|configmap) "[^"]+" not found|references non-existent (secret|config) key`)
)

// startupCheck finds a pod that will never start, of which the Job's own status says nothing.
type startupCheck struct {
	*tracker
	// since holds when each container was first seen to lack its configuration.
	since map[string]time.Time
}

// run returns the cause, or nil when ctx ends.
func (s startupCheck) run(ctx context.Context) error {
	started := time.Now()
	eventsRead := time.Time{}
	for parallel.Sleep(ctx, checkEvery) == nil {
		pods, _ := s.snapshot()
		pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pick.Ended(pod) || pod.DeletionTimestamp != nil })
		for _, pod := range pods {
			if cause := s.stuckContainer(pod, time.Now()); cause != "" {
				return fmt.Errorf("pod %s/%s cannot start: %s", pod.Namespace, pod.Name, cause)
			}
		}
		// The pause grows, since these faults show early.
		if age := time.Since(started); age > time.Second && time.Since(eventsRead) > max(eventsEvery, age/10) {
			eventsRead = time.Now()
			if err := s.checkEvents(ctx, pods); err != nil {
				return err
			}
		}
	}
	return nil
}

// stuckContainer describes a container that has never run, and can't. One that restarts, as a sidecar may, is none.
func (s startupCheck) stuckContainer(pod *corev1.Pod, now time.Time) string {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := status.State.Waiting
		if waiting == nil || hasRun(status) {
			continue
		}
		if slices.Contains(ready.PullFailures, waiting.Reason) {
			return ready.DescribeContainer(status)
		}
		if waiting.Reason != "CreateContainerConfigError" && !misconfigured.MatchString(waiting.Message) {
			continue
		}
		key := pod.Name + "/" + status.Name
		if s.since[key].IsZero() {
			s.since[key] = now
		}
		if now.Sub(s.since[key]) >= configGrace {
			return ready.DescribeContainer(status)
		}
	}
	return ""
}

// checkEvents looks for the faults that only an Event tells of. A role that may not read Events waits for its timeout.
func (s startupCheck) checkEvents(ctx context.Context, pods []*corev1.Pod) error {
	if len(pods) == 0 {
		if verdict := rejection(s.events(ctx, s.job.GetUID())); verdict != "" {
			return notice.WithHint(errors.New("its pod was refused: "+verdict),
				"Give the Job as a definition, with a securityContext that the namespace allows.")
		}
		return nil
	}
	// The pods are alike, so one tells.
	i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodPending && len(pod.Spec.Volumes) > 0 })
	if i < 0 || pods[i].Status.PodIP != "" && !pods[i].Spec.HostNetwork {
		return nil
	}
	if cause := failedMount(s.events(ctx, pods[i].UID)); cause != "" {
		return fmt.Errorf("pod %s/%s cannot start: %s", pods[i].Namespace, pods[i].Name, cause)
	}
	return nil
}

func (s startupCheck) events(ctx context.Context, about types.UID) []corev1.Event {
	options := metav1.ListOptions{FieldSelector: "involvedObject.uid=" + string(about)}
	list, err := s.client.Typed().CoreV1().Events(s.job.GetNamespace()).List(ctx, options)
	if err != nil {
		return nil
	}
	return list.Items
}

// rejection returns a verdict of pod security, which the Job's controller would only keep meeting.
func rejection(events []corev1.Event) string {
	verdict := ""
	for _, event := range events {
		isVerdict := strings.Contains(event.Message, "violates PodSecurity") || strings.Contains(event.Message, "security context constraint")
		switch {
		case event.Reason == "SuccessfulCreate":
			return ""
		case event.Reason == "FailedCreate" && isVerdict:
			verdict = event.Message
		}
	}
	return verdict
}

// failedMount returns the node's message for a volume whose Secret or ConfigMap has been missing for the whole grace period.
func failedMount(events []corev1.Event) string {
	cause := ""
	for _, event := range events {
		// Times are in whole seconds.
		lasted := event.LastTimestamp.Sub(event.FirstTimestamp.Time) + time.Second
		switch {
		case event.Reason == "Pulling" || event.Reason == "Pulled":
			return "" // That follows the mounts.
		case event.Reason == "FailedMount" && missingVolume.MatchString(event.Message) && lasted >= configGrace:
			cause = event.Message
		}
	}
	return cause
}
