package build

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/ready"
)

// Wait follows builds until all have ended, and returns the first failure.
func (b Builder) Wait(ctx context.Context, builds apply.ChangeSet, timeout, poll time.Duration) error {
	started := time.Now()
	builds.Await(ctx, ready.Waiter{Client: b.client, Goal: ready.Goal{Rule: judge}, Timeout: timeout, Poll: poll}.All)
	switch failed := builds.Failed(); {
	case len(failed) == 0:
		return nil
	case time.Since(started) >= timeout:
		return fmt.Errorf("%s has not complete after %.0f second(s): %w", failed[0].Title(), timeout.Seconds(), failed[0].Err)
	default:
		return failed[0].Err
	}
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
