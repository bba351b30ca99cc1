package pod

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

var (
	running   = corev1.ContainerStatus{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}
	unstarted = corev1.ContainerStatus{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{}}}
	completed = corev1.ContainerStatus{State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ContainerID: "a"}}}
	neverRan  = corev1.ContainerStatus{State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137}}}
	crashing  = corev1.ContainerStatus{
		State:                unstarted.State,
		LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ContainerID: "a", ExitCode: 1}},
	}
)

func podWith(initial, main corev1.ContainerStatus) *corev1.Pod {
	initial.Name = "init"
	main.Name = "main"
	return &corev1.Pod{
		Spec: corev1.PodSpec{InitContainers: []corev1.Container{{Name: "init"}}, Containers: []corev1.Container{{Name: "main"}}},
		Status: corev1.PodStatus{
			InitContainerStatuses: []corev1.ContainerStatus{initial},
			ContainerStatuses:     []corev1.ContainerStatus{main},
		},
	}
}

func TestLogChoice(t *testing.T) {
	for name, c := range map[string]struct {
		choice    LogChoice
		pod       *corev1.Pod
		container string
		logged    bool
	}{
		"crashing":                        {LogChoice{}, podWith(completed, crashing), "main", true},
		"behind a working init container": {LogChoice{}, podWith(running, unstarted), "main", false},
		"behind a failing init container": {LogChoice{}, podWith(crashing, unstarted), "init", true},
		"with a failing sidecar":          {LogChoice{}, podWith(crashing, running), "main", true},
		"evicted before it ran":           {LogChoice{}, podWith(neverRan, neverRan), "main", false},
		"named, and not started":          {LogChoice{Container: "main"}, podWith(crashing, unstarted), "main", false},
		"named wrongly":                   {LogChoice{Container: "typo"}, podWith(completed, running), "typo", true},
		"all, while initializing":         {LogChoice{All: true}, podWith(running, unstarted), "", true},
		"previous, of another container":  {LogChoice{Previous: true}, podWith(crashing, running), "main", false},
		"previous, of all":                {LogChoice{Previous: true, All: true}, podWith(crashing, running), "", true},
	} {
		if container, logged := c.choice.ContainerIn(t.Context(), c.pod); container != c.container || logged != c.logged {
			t.Errorf("%s: got %q, %t", name, container, logged)
		}
	}
}

func TestLogRemovedByTheNode(t *testing.T) {
	c := containerBehind(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasSuffix(r.URL.Path, "/log"):
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(podWith(completed, running))
		case r.URL.Query().Get("container") == "init":
			_, _ = io.WriteString(w, "unable to retrieve container logs for containerd://61a93aa1")
		default:
			_, _ = io.WriteString(w, "serving\n")
		}
	})
	if log, err := c.Log(t.Context(), corev1.PodLogOptions{}, true, MaxOutput); err != nil || string(log) != "serving\n" {
		t.Errorf("all containers gave %q, %v", log, err)
	}
	c.Name = "init"
	if log, err := c.Log(t.Context(), corev1.PodLogOptions{}, false, MaxOutput); !errors.Is(err, ErrLogGone) {
		t.Errorf("the init container gave %q, %v", log, err)
	}
}
