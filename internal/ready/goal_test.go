package ready

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"kubeplay/internal/cluster"
)

const (
	deployment  = "apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, "
	daemonSet   = "apiVersion: apps/v1, kind: DaemonSet, metadata: {generation: 2}, "
	statefulSet = "apiVersion: apps/v1, kind: StatefulSet, metadata: {generation: 2}, "
	job         = "apiVersion: batch/v1, kind: Job, "
	pod         = "apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: new}]}, "
	operator    = "apiVersion: config.openshift.io/v1, kind: ClusterOperator, "
	widget      = "apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}, "

	failedJob   = job + "status: {conditions: [{type: Failed, status: 'True', reason: BackoffLimitExceeded}]}"
	completeJob = job + "status: {conditions: [{type: Complete, status: 'True'}]}"
	unpulledPod = pod + "status: {containerStatuses: [{name: a, state: {waiting: {reason: ErrImagePull, message: no old}}}]}"
)

// object reads the inside of a YAML flow mapping.
func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	var fields map[string]any
	if err := yaml.Unmarshal([]byte("{"+text+"}"), &fields); err != nil {
		t.Fatal(err)
	}
	return &unstructured.Unstructured{Object: fields}
}

type evaluateCase struct {
	name, object string
	goal         Goal
	phase        Phase
	summary      string
}

func runEvaluateCases(t *testing.T, table []evaluateCase) {
	t.Helper()
	for _, row := range table {
		t.Run(row.name, func(t *testing.T) {
			if got := row.goal.Evaluate(object(t, row.object)); got.Phase != row.phase || !strings.Contains(got.Summary, row.summary) {
				t.Errorf("got %+v, want %s with %q", got, row.phase, row.summary)
			}
		})
	}
}

func TestEvaluateWorkloads(t *testing.T) {
	const (
		two         = "spec: {replicas: 2}, status: {observedGeneration: 2, "
		partitioned = "spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}, status: {observedGeneration: 2, replicas: 3, "
		onDelete    = "spec: {replicas: 2, updateStrategy: {type: OnDelete}}, status: {observedGeneration: 2, "
		wantsTwo    = "status: {observedGeneration: 2, desiredNumberScheduled: 2, "
	)
	var own Goal
	runEvaluateCases(t, []evaluateCase{
		{"rolled out", deployment + two + "replicas: 2, updatedReplicas: 2, availableReplicas: 2}", own, Met, "2 of 2 ready"},
		{"status of the last generation", deployment + "spec: {replicas: 1}, " +
			"status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1}", own, Pending, "has not seen"},
		{"only old pods", deployment + two + "replicas: 2, availableReplicas: 2}", own, Pending, "0 of 2 updated"},
		{"one short", deployment + two + "replicas: 2, updatedReplicas: 2, availableReplicas: 1}", own, Pending, "1 of 2 ready"},
		{"an old pod left", deployment + two + "replicas: 3, updatedReplicas: 2, availableReplicas: 2}", own, Pending, "1 of 3 pods still"},
		{"over quota", deployment + two + "conditions: [{type: ReplicaFailure, status: 'True', message: exceeded quota}]}",
			own, Pending, "exceeded quota"},
		{"no replicas", deployment + "spec: {replicas: 0}, status: {observedGeneration: 2}", own, Met, ""},
		{"paused", deployment + "spec: {replicas: 1, paused: true}, status: {observedGeneration: 2, replicas: 1, availableReplicas: 1}",
			own, Met, ""},
		{"new DaemonSet", daemonSet + "status: {desiredNumberScheduled: 0}", own, Pending, "has not seen"},
		{"DaemonSet for no node", daemonSet + "status: {observedGeneration: 2, desiredNumberScheduled: 0}", own, Met, ""},
		{"DaemonSet updating", daemonSet + wantsTwo + "updatedNumberScheduled: 1, numberAvailable: 2}", own, Pending, "1 of 2 updated"},
		{"DaemonSet starting", daemonSet + wantsTwo + "updatedNumberScheduled: 2, numberAvailable: 1}", own, Pending, "1 of 2 ready"},
		{"DaemonSet ready", daemonSet + wantsTwo + "updatedNumberScheduled: 2, numberAvailable: 2}", own, Met, ""},
		{"StatefulSet updating", statefulSet + two + "replicas: 2, readyReplicas: 2, updatedReplicas: 1}", own, Pending, "1 of 2 updated"},
		{"StatefulSet shrinking", statefulSet + two + "replicas: 3, readyReplicas: 3, updatedReplicas: 3}", own, Pending, "to be removed"},
		{"partition not begun", statefulSet + partitioned + "readyReplicas: 3}", own, Pending, "0 of 1 updated"},
		{"partition starting", statefulSet + partitioned + "readyReplicas: 2, updatedReplicas: 1}", own, Pending, "2 of 3 ready"},
		{"partition rolled out", statefulSet + partitioned + "readyReplicas: 3, updatedReplicas: 1}", own, Met, ""},
		{"OnDelete short", statefulSet + onDelete + "replicas: 1}", own, Pending, "1 of 2 created"},
		{"OnDelete complete", statefulSet + onDelete + "replicas: 2}", own, Met, ""},
		{"OpenKruise", "apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, " + two + "replicas: 2}", own, Pending, "0 of 2 ready"},
		{"operator degraded", operator + "status: {conditions: [{type: Available, status: 'True'}, {type: Progressing, status: 'False'}, " +
			"{type: Degraded, status: 'True'}]}", own, Pending, "Degraded is True"},
		{"operator well", operator + "status: {conditions: [{type: Available, status: 'True'}, {type: Progressing, status: 'False'}, " +
			"{type: Degraded, status: 'False'}]}", own, Met, ""},
		{"unbound claim", "apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Pending}", own, Met, ""},
		{"another group's Job", "apiVersion: example.com/v1, kind: Job", own, Met, ""},
	})
}

func TestEvaluateJobsAndPods(t *testing.T) {
	const crashed = "{terminated: {reason: Error, exitCode: 3, message: hunter2}}"
	own := Goal{}
	strict := Goal{Strict: true}
	runEvaluateCases(t, []evaluateCase{
		{"retrying", job + "status: {active: 1, failed: 1}", strict, Pending, "1 active, 0 succeeded, 1 failed"},
		{"suspended", job + "spec: {suspend: true}", own, Pending, "suspended"},
		{"complete", completeJob, strict, Met, ""},
		{"failed", failedJob, own, Failed, "BackoffLimitExceeded"},
		{"failed, strict", failedJob, strict, Failed, "BackoffLimitExceeded"},
		{"failed, for Complete", failedJob, Goal{Condition: &Condition{Type: "Complete"}}, Failed, "BackoffLimitExceeded"},
		{"failed, for Failed", failedJob, Goal{Condition: &Condition{Type: "Failed"}, Strict: true}, Met, ""},
		{"complete, for Failed", completeJob, Goal{Condition: &Condition{Type: "Failed"}}, Failed, "completed"},
		{"unscheduled pod", pod + "status: {phase: Pending}", own, Pending, "0 of 1"},
		{"ready pod", pod + "status: {containerStatuses: [{ready: true}]}", own, Met, ""},
		{"ready with its old image", pod + "metadata: {generation: 2}, " +
			"status: {observedGeneration: 1, containerStatuses: [{ready: true}]}", own, Pending, ""},
		{"exit 0", pod + "status: {phase: Succeeded}", own, Met, ""},
		{"exit 0, for Ready", pod + "status: {phase: Succeeded}", Goal{Condition: &Condition{Type: "Ready"}}, Failed, "completed"},
		{"exit 1", pod + "status: {phase: Failed}", own, Failed, ""},
		{"stopped by deletion", pod + "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}, status: {phase: Succeeded}",
			own, Pending, ""},
		{"no image", unpulledPod, own, Pending, ""},
		{"no image, strict", unpulledPod, strict, Failed, "container a: ErrImagePull"},
		{"image since corrected", unpulledPod + ", metadata: {generation: 2}", strict, Pending, ""},
		{"no image, for not Ready", unpulledPod, Goal{Strict: true, Condition: &Condition{Type: "Ready", Status: "False"}}, Pending, ""},
		{"init crash loop", pod + "status: {initContainerStatuses: [{name: i, state: {waiting: {reason: CrashLoopBackOff}}}]}",
			strict, Failed, "container i: CrashLoopBackOff"},
		{"one crash", pod + "status: {containerStatuses: [{name: a, state: " + crashed + "}]}", strict, Pending, ""},
		{"two crashes, output left out",
			pod + "status: {containerStatuses: [{name: a, state: " + crashed + ", lastState: " + crashed + "}]}",
			strict, Failed, "exit code 3; the run before"},
	})
}

func TestEvaluateCondition(t *testing.T) {
	isReady := Goal{Condition: &Condition{Type: "Ready"}}
	runEvaluateCases(t, []evaluateCase{
		{"true", widget + "status: {conditions: [{type: Ready, status: 'True'}]}", isReady, Met, ""},
		{"a boolean", widget + "status: {conditions: [{type: Ready, status: true}]}", isReady, Met, ""},
		{"false", widget + "status: {conditions: [{type: Ready, status: 'False', reason: Slow}]}",
			isReady, Pending, "Ready is False (Slow), not True"},
		{"misspelt", widget + "status: {conditions: [{type: ready, status: 'True'}]}",
			isReady, Pending, "no condition Ready (it has ready)"},
		{"unknown", widget + "status: {conditions: [{type: Ready, status: Unknown}]}",
			Goal{Condition: &Condition{Type: "Ready", Status: "Unknown"}}, Met, ""},
		{"unknown is not false", widget + "status: {conditions: [{type: Ready, status: Unknown}]}",
			Goal{Condition: &Condition{Type: "Ready", Status: "False"}}, Pending, ""},
		{"another reason", widget + "status: {conditions: [{type: Ready, status: 'True', reason: A}]}",
			Goal{Condition: &Condition{Type: "Ready", Reason: "B"}}, Pending, `"A", not "B"`},
		{"old condition", widget + "status: {observedGeneration: 2, " +
			"conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}", isReady, Pending, "generation 1"},
		{"old status", widget + "status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]}",
			isReady, Pending, "generation 1"},
		{"generation as a hash", widget + "status: {observedGeneration: 5d9c, conditions: [{type: Ready, status: 'True'}]}",
			isReady, Met, ""},
		{"no type", deployment + "status: {}", Goal{Condition: &Condition{Reason: "A"}}, Pending, "has not seen"},
		{"held by a finalizer", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: [a.b/c]}",
			Goal{Absent: true}, Pending, "a.b/c"},
	})
}

func TestGoalBlocks(t *testing.T) {
	claims := cluster.Resource{Kind: "PersistentVolumeClaim"}
	jobs := cluster.Resource{GroupVersionResource: schema.GroupVersionResource{Group: "batch"}, Kind: "Job"}
	if (Goal{}).Blocks(claims) || !(Goal{}).Blocks(jobs) {
		t.Error("a Job should block, and a claim should not")
	}
	if !(Goal{Absent: true}).Blocks(claims) || !(Goal{Condition: &Condition{Type: "Ready"}}).Blocks(claims) {
		t.Error("a deletion or a condition should block any kind")
	}
}

func TestEvaluateAnyStatusShape(t *testing.T) {
	keys := rapid.SampledFrom([]string{
		"conditions", "containerStatuses", "observedGeneration", "paused", "phase", "replicas", "state", "status", "suspend", "type",
	})
	leaves := rapid.SampledFrom([]any{nil, true, int64(1), 0.5, "Ready", "True"})
	var value func(depth int) *rapid.Generator[any]
	value = func(depth int) *rapid.Generator[any] {
		if depth == 0 {
			return leaves
		}
		inner := value(depth - 1)
		return rapid.OneOf(leaves, rapid.SliceOfN(inner, 0, 2).AsAny(), rapid.MapOfN(keys, inner, 0, 4).AsAny())
	}
	rapid.Check(t, func(t *rapid.T) {
		odd := &unstructured.Unstructured{Object: map[string]any{"spec": value(3).Draw(t, "spec"), "status": value(4).Draw(t, "status")}}
		for kind := range readinessRules {
			odd.SetGroupVersionKind(kind.WithVersion("v1"))
			for _, goal := range []Goal{{Strict: true}, {Absent: true}, {Condition: &Condition{Type: "Ready"}}} {
				if got := goal.Evaluate(odd); got.Phase == "" || got.Summary == "" {
					t.Fatalf("%v got %+v", odd, got)
				}
			}
		}
	})
}
