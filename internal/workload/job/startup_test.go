package job

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func TestStuckContainer(t *testing.T) {
	for name, c := range map[string]struct {
		status             corev1.ContainerStatus
		atOnce, afterGrace bool
	}{
		"a missing image":        {waiting("main", "ErrImagePull", ""), true, true},
		"a missing Secret":       {waiting("main", "CreateContainerConfigError", ""), false, true},
		"no command":             {waiting("main", "CreateContainerError", "no command specified"), false, true},
		"a busy runtime":         {waiting("main", "CreateContainerError", "context deadline exceeded"), false, false},
		"a crashing sidecar":     {restarted(waiting("sidecar", "CrashLoopBackOff", "")), false, false},
		"a sidecar's later pull": {restarted(waiting("sidecar", "ErrImagePull", "")), false, false},
	} {
		check := startupCheck{since: map[string]time.Time{}}
		atOnce := check.stuckContainer(podOf(c.status), epoch) != ""
		afterGrace := check.stuckContainer(podOf(c.status), epoch.Add(configGrace)) != ""
		if atOnce != c.atOnce || afterGrace != c.afterGrace {
			t.Errorf("%s: stuck at once %v, and after the grace period %v", name, atOnce, afterGrace)
		}
	}
}

func TestFailedMount(t *testing.T) {
	const missing = `MountVolume.SetUp failed for volume "a" : secret "db" not found`
	mount := func(message string, seconds int) corev1.Event {
		return corev1.Event{Reason: "FailedMount", Message: message, FirstTimestamp: at(0), LastTimestamp: at(seconds)}
	}
	for name, c := range map[string]struct {
		events []corev1.Event
		want   string
	}{
		"missing throughout":   {[]corev1.Event{mount(missing, 15)}, missing},
		"missing at first":     {[]corev1.Event{mount(missing, 7)}, ""},
		"mounted since":        {[]corev1.Event{mount(missing, 15), {Reason: "Pulling"}}, ""},
		"a disk that is taken": {[]corev1.Event{mount("timed out waiting for the condition", 120)}, ""},
	} {
		if got := failedMount(c.events); got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestPodSecurityRejection(t *testing.T) {
	violation := corev1.Event{Reason: "FailedCreate", Message: `pods "a" is forbidden: violates PodSecurity "restricted:latest"`}
	for name, c := range map[string]struct {
		events []corev1.Event
		want   string
	}{
		"a violation":             {[]corev1.Event{violation}, violation.Message},
		"a pod was created":       {[]corev1.Event{violation, {Reason: "SuccessfulCreate"}}, ""},
		"a quota, which may lift": {[]corev1.Event{{Reason: "FailedCreate", Message: "exceeded quota"}}, ""},
	} {
		if got := podSecurityRejection(c.events); got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
