package ready

import (
	"testing"
)

func TestPodProblemAndReason(t *testing.T) {
	for name, c := range map[string]struct{ status, problem, reason string }{
		"running":   {"phase: Running, containerStatuses: [{name: a, ready: true}]", "", ""},
		"completed": {"phase: Succeeded", "", ""},
		"evicted":   {"phase: Failed, reason: Evicted, message: no memory", "Evicted: no memory", "Evicted"},
		"unschedulable": {
			"conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]",
			"not PodScheduled: Unschedulable", "Unschedulable",
		},
		"pull failure": {
			"containerStatuses: [{name: a, state: {waiting: {reason: ErrImagePull}}}]", "container a: ErrImagePull", "ImagePullBackOff",
		},
		"output is not quoted": {
			"containerStatuses: [{name: a, state: {terminated: {reason: Error, exitCode: 3, message: hunter2}}}]",
			"container a: Error, exit code 3", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			live := asPod(object(t, pod+"status: {"+c.status+"}"))
			if got := podProblem(live); got != c.problem {
				t.Errorf("got the problem %q, want %q", got, c.problem)
			}
			if got := reasonOf(live); got != c.reason {
				t.Errorf("got the reason %q, want %q", got, c.reason)
			}
		})
	}
}
