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

// Wait waits until all the builds have ended, and returns the first error. A build that ends badly is not an error here: see
// Failure.
func (b Builder) Wait(ctx context.Context, builds apply.ChangeSet, timeout, poll time.Duration) error {
	started := time.Now()
	builds.Await(ctx, ready.Waiter{Client: b.client, Goal: ready.Goal{Rule: evaluateEnded}, Timeout: timeout, Poll: poll}.All)
	failed := builds.Failed()
	if len(failed) == 0 {
		return nil
	}
	if time.Since(started) >= timeout {
		return fmt.Errorf("%s has not complete after %.0f second(s): %w", failed[0].Title(), timeout.Seconds(), failed[0].Err)
	}
	return failed[0].Err
}

// evaluateEnded is the readiness rule for Wait. It is met once the build is in any terminal phase.
func evaluateEnded(build *unstructured.Unstructured) ready.State {
	if Ended(build) {
		return ready.State{Phase: ready.Met}
	}
	return ready.State{Phase: ready.Pending, Summary: "it is " + describe(build)}
}

// Failure returns an error that describes the build's status, or nil if the build is Complete.
func Failure(build *unstructured.Unstructured) error {
	if Phase(build) == "Complete" {
		return nil
	}
	return fmt.Errorf("Unexpected status for Build %s/%s: %s", build.GetNamespace(), build.GetName(), describe(build))
}

// describe joins the build's phase, reason and message.
func describe(build *unstructured.Unstructured) string {
	parts := []string{Phase(build), statusText(build, "reason"), statusText(build, "message")}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}
