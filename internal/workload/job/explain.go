package job

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/ready"
)

// explain says in one line why the pod kept its Job from succeeding. It is empty if nothing stopped the pod and no container has run.
func (c containers) explain() string {
	reported := c.containerToReport()
	var causes []string
	if cause := disruption(c.pod); cause != "" {
		causes = append(causes, cause)
	} else if c.pod.DeletionTimestamp != nil {
		causes = append(causes, "it was stopped before its end")
	}
	if hasRun(reported) && (reported.State.Waiting == nil || c.isSidecar(reported.Name)) {
		causes = append(causes, c.describe(reported))
	}
	ended := slices.DeleteFunc(slices.Clone(c.pod.Status.ContainerStatuses), func(status corev1.ContainerStatus) bool {
		return status.State.Terminated == nil
	})
	if running := c.stillRunning(); len(ended) > 0 && len(running) > 0 {
		if reported.State.Terminated == nil {
			causes = append(causes, ready.DescribeContainer(ended[0]))
		}
		causes = append(causes, fmt.Sprintf("%s still runs, and keeps the Job from ending. "+
			"If that is a sidecar, make it an init container with restartPolicy: Always", strings.Join(running, " and ")))
	} else if stopped := c.stoppedAfterMain(); len(stopped) > 0 {
		causes = append(causes, strings.Join(stopped, " and ")+" still ran, and kept the Job from ending")
	}
	if len(causes) == 0 {
		return ""
	}
	return fmt.Sprintf("pod %s/%s: %s", c.pod.Namespace, c.pod.Name, strings.Join(causes, "; "))
}

// describe says what state a container is in, for explain.
func (c containers) describe(status corev1.ContainerStatus) string {
	switch {
	case c.isSidecar(status.Name):
		return "the Job waits for its sidecar: " + ready.DescribeContainer(status)
	case status.State.Running != nil:
		return fmt.Sprintf("container %s was still running", status.Name)
	default:
		return ready.DescribeContainer(status)
	}
}

// stoppedAfterMain names the containers that had to be stopped although the main one had completed.
func (c containers) stoppedAfterMain() []string {
	main := c.main()
	if !hasCompleted(main) || c.pod.DeletionTimestamp == nil && c.pod.Status.Reason == "" {
		return nil
	}
	var names []string
	for _, status := range c.pod.Status.ContainerStatuses {
		ended := status.State.Terminated
		if ended != nil && main.State.Terminated.FinishedAt.Before(&ended.FinishedAt) && !c.failedByItself(status) {
			names = append(names, status.Name)
		}
	}
	return names
}
