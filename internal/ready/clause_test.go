package ready

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"kubeplay/internal/cluster"
)

func goalOf(t *testing.T, entries ...string) Goal {
	t.Helper()
	goal, err := ParseGoal(entries, false)
	if err != nil {
		t.Fatal(err)
	}
	return goal
}

func TestParseGoalErrorsQuoteNoValue(t *testing.T) {
	for _, entries := range []string{
		"", "exists", "jsonpth={.a}=s3cret", "condition=", "condition=Ready=", "jsonpath=", "jsonpath={}", "jsonpath={.a=s3cret",
		"jsonpath={.a}==s3cret", "jsonpath={.a}{.b}", "jsonpath={.a b}=s3cret", "jsonpath={.a[?(@.b=1)]}", "jsonpath={.a[?(@.b==c)]}",
		"jsonpath={.a[::0]}", "delete|ready", "create|delete", "condition=Ready|condition=ready=False", "jsonpath={.a}=s3cret|jsonpath=a=b",
	} {
		if _, err := ParseGoal(strings.Split(entries, "|"), false); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %v", entries, err)
		}
	}
}

func TestParseGoalEvaluate(t *testing.T) {
	const custom = "apiVersion: a.example/v1, kind: A, metadata: {generation: 2}, "
	for _, c := range []struct {
		entries, object string
		phase           Phase
	}{
		{"ready", "apiVersion: batch/v1, kind: Job, status: {active: 1, startTime: x}", Pending},
		{"ready", "apiVersion: batch/v1, kind: Job, status: {conditions: [{type: Failed, status: 'True'}]}", Failed},
		{"condition=complete", "apiVersion: batch/v1, kind: Job, status: {conditions: [{type: Failed, status: 'True'}]}", Failed},
		{"ready", "apiVersion: v1, kind: Pod, status: {phase: Failed}", Failed},
		{"ready", "apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Pending}", Pending},
		{"ready", "apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, spec: {replicas: 1}", Pending},
		{"ready", custom + "status: {observedGeneration: 1}", Pending},
		{"ready", custom + "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}", Pending},
		{"ready", custom + "status: {conditions: [{type: Ready, status: true}]}", Met},
		{"ready", custom + "status: {conditions: [{type: Stalled, status: 'True'}]}", Failed},
		{"jsonpath={.status.a[0]}", custom + "status: {a: []}", Pending},
		{"jsonpath={.status.a[?(@.b>=2)].b}=2|jsonpath='{.status.c}'=YQ=", custom + "status: {a: [{b: 1}, {b: 2}], c: YQ=}", Met},
		{"jsonpath={.status.a}=2|create", custom + "status: {a: 1}", Pending},
		{"jsonpath={.spec.a}=s3cret2", custom + "spec: {a: s3cret}", Pending},
		{"jsonpath={.data.a}=s3cret2", "apiVersion: v1, kind: Secret, data: {a: s3cret}", Pending},
		{"jsonpath={.data[?(@.a)]}", "apiVersion: v1, kind: Secret, data: {a: s3cret}", Failed},
	} {
		got := goalOf(t, strings.Split(c.entries, "|")...).Evaluate(object(t, c.object))
		if got.Phase != c.phase || strings.Contains(got.Summary, "s3cret") {
			t.Errorf("%s of {%s}: got %v, want %s", c.entries, c.object, got, c.phase)
		}
	}
}

func TestJSONPathNeverPanicsOrQuotesSecret(t *testing.T) {
	secret := object(t, "apiVersion: v1, kind: Secret, data: {a: s3cret, n: null, l: [s3cret, null, {a: s3cret}]}")
	pieces := strings.Fields(`.data .data .a .n .l .. .* [0] [-1] [1:] [*] ['a','l'] [?(@.a)] [?(@.a>1)] [?(@=="x")] [ ] ( " $ @ \ range 1`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		chosen := make([]string, 1+random.IntN(4))
		for i := range chosen {
			chosen[i] = pieces[random.IntN(len(pieces))]
		}
		path := strings.Join(chosen, "")
		if goal, err := ParseGoal([]string{"jsonpath={" + path + "}=x"}, false); err == nil {
			if got := goal.Evaluate(secret); strings.Contains(got.Summary, "s3cret") {
				t.Fatalf("%s: %s", path, got.Summary)
			}
		}
	}
}

func TestProgressTruncatesLongLists(t *testing.T) {
	pending := make([]member, 300)
	for i := range pending {
		target := Target{Resource: cluster.Resource{Kind: "Service"}, Name: fmt.Sprint(i)}
		pending[i] = member{Target: target, state: newState(Pending, "not ready (s3cret)")}
	}
	const want = "Service 0: not ready | Service 1: not ready | Service 2: not ready | and 297 more, of 400"
	if line := (Waiter{}).progress(t.Context(), pending, 400); line != want {
		t.Error(line)
	}
}
