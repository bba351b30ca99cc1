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
	// checkInterval is the time between two looks at the tracked pods.
	checkInterval = 250 * time.Millisecond
	// configGrace is how long a container may lack its configuration. An operator may be just about to write a Secret,
	// and the node tries again within this time.
	configGrace = 15 * time.Second
	// eventsInterval is the time between two reads of Events.
	eventsInterval = 2 * time.Second
)

var (
	// misconfigured matches the runtime's errors that no retry fixes. Others, such as a timeout on a busy node, are transient.
	misconfigured = regexp.MustCompile(`no command specified|no users found|unable to find (user|group)`)
	// missingVolume matches the kubelet's errors for a volume whose Secret, ConfigMap or key does not exist.
	missingVolume = regexp.MustCompile(`(secret|configmap) "[^"]+" not found|references non-existent (secret|config) key`)
)

// startupCheck detects a pod that will never start, which the Job's own status does not show.
type startupCheck struct {
	*tracker
	// since holds when each container was first seen to lack its configuration.
	since map[string]time.Time
}

// run polls the pods until one can't start, and returns the cause. It returns nil when ctx ends.
func (s startupCheck) run(ctx context.Context) error {
	started := time.Now()
	eventsRead := time.Time{}
	for parallel.Sleep(ctx, checkInterval) == nil {
		pods, _ := s.snapshot()
		pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pick.Ended(pod) || pod.DeletionTimestamp != nil })
		for _, pod := range pods {
			if cause := s.stuckContainer(pod, time.Now()); cause != "" {
				return fmt.Errorf("pod %s/%s cannot start: %s", pod.Namespace, pod.Name, cause)
			}
		}
		// Events are read less often as the Job ages, since these problems show early.
		if age := time.Since(started); age > time.Second && time.Since(eventsRead) > max(eventsInterval, age/10) {
			eventsRead = time.Now()
			if err := s.checkEvents(ctx, pods); err != nil {
				return err
			}
		}
	}
	return nil
}

// stuckContainer describes a container of the pod that has never run and cannot start, or returns "" if there is none.
// A failed pull counts at once, and a configuration error after configGrace. A restarting container, such as a sidecar, never counts.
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

// checkEvents looks for the problems that only an Event shows: a pod that admission rejects, and a volume that can't be mounted.
// If the user may not read Events, it finds nothing, and the task waits for its timeout.
func (s startupCheck) checkEvents(ctx context.Context, pods []*corev1.Pod) error {
	if len(pods) == 0 {
		if message := podSecurityRejection(s.events(ctx, s.job.GetUID())); message != "" {
			return notice.WithHint(errors.New("its pod was rejected: "+message),
				"Give the Job as a definition, with a securityContext that the namespace allows.")
		}
		return nil
	}
	// The pods share one template, so it is enough to check one.
	i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodPending && len(pod.Spec.Volumes) > 0 })
	if i < 0 {
		return nil
	}
	// A pod gets an IP address of its own only after its volumes are mounted.
	if pods[i].Status.PodIP != "" && !pods[i].Spec.HostNetwork {
		return nil
	}
	if cause := failedMount(s.events(ctx, pods[i].UID)); cause != "" {
		return fmt.Errorf("pod %s/%s cannot start: %s", pods[i].Namespace, pods[i].Name, cause)
	}
	return nil
}

// events returns the Events about one object, or nil if they can't be read.
func (s startupCheck) events(ctx context.Context, about types.UID) []corev1.Event {
	options := metav1.ListOptions{FieldSelector: "involvedObject.uid=" + string(about)}
	list, err := s.client.Typed().CoreV1().Events(s.job.GetNamespace()).List(ctx, options)
	if err != nil {
		return nil
	}
	return list.Items
}

// podSecurityRejection returns the message with which Pod Security or an OpenShift SCC rejected the Job's pod,
// or "" if there is none or a pod was created. The Job's controller would retry such a pod in vain.
func podSecurityRejection(events []corev1.Event) string {
	message := ""
	for _, event := range events {
		isViolation := strings.Contains(event.Message, "violates PodSecurity") ||
			strings.Contains(event.Message, "security context constraint")
		switch {
		case event.Reason == "SuccessfulCreate":
			return ""
		case event.Reason == "FailedCreate" && isViolation:
			message = event.Message
		}
	}
	return message
}

// failedMount returns the node's message for a volume whose Secret or ConfigMap has been missing for the whole grace period.
func failedMount(events []corev1.Event) string {
	cause := ""
	for _, event := range events {
		// Times are in whole seconds.
		lasted := event.LastTimestamp.Sub(event.FirstTimestamp.Time) + time.Second
		switch {
		case event.Reason == "Pulling" || event.Reason == "Pulled":
			return "" // Images are pulled only after the volumes are mounted.
		case event.Reason == "FailedMount" && missingVolume.MatchString(event.Message) && lasted >= configGrace:
			cause = event.Message
		}
	}
	return cause
}
