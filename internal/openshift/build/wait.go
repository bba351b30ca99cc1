package build

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ready"
)

// Wait follows builds until all have ended, and puts each in its place as last seen.
func (b Builder) Wait(ctx context.Context, builds []*unstructured.Unstructured, timeout, poll time.Duration) error {
	targets := make([]ready.Target, len(builds))
	for i, build := range builds {
		targets[i] = ready.Target{Resource: b.builds, Namespace: b.namespace, Name: build.GetName(), Known: build}
	}
	var first error
	started := time.Now()
	for i, outcome := range (ready.Waiter{Client: b.client, Goal: ready.Goal{Rule: judge}, Timeout: timeout, Poll: poll}).All(ctx, targets) {
		if outcome.Err != nil && time.Since(started) >= timeout {
			outcome.Err = fmt.Errorf("Build %s/%s has not complete after %.0f second(s): %w", b.namespace, targets[i].Name, timeout.Seconds(), outcome.Err)
		}
		builds[i], first = cmp.Or(outcome.Object, builds[i]), cmp.Or(first, outcome.Err)
	}
	return first
}

func judge(build *unstructured.Unstructured) ready.State {
	if Ended(build) {
		return ready.State{Phase: ready.Met}
	}
	return ready.State{Phase: ready.Pending, Summary: "it is " + describe(build)}
}

// Failure is nil for a build that is complete.
func Failure(build *unstructured.Unstructured) error {
	if Phase(build) == "Complete" {
		return nil
	}
	return fmt.Errorf("Unexpected status for Build %s/%s: %s", build.GetNamespace(), build.GetName(), describe(build))
}

func describe(build *unstructured.Unstructured) string {
	words := []string{Phase(build), status(build, "reason"), status(build, "message")}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ": ")
}
