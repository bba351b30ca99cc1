package prune

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"kubeplay/internal/apply"
	"kubeplay/internal/openshift/internal/fakeapi"
	"kubeplay/tests/rig/testvalue"
)

// wantPlan checks a plan, whose changes are written as "ACTION NAME".
func wantPlan(t *testing.T, plan apply.ChangeSet, err error, want []string) {
	t.Helper()
	var got []string
	for _, change := range plan {
		got = append(got, string(change.Action)+" "+change.Object.GetName())
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestHistoryBuilds(t *testing.T) {
	newBuild := func(namespace, name, config, phase string, age time.Duration) string {
		return fmt.Sprintf("kind: Build, metadata: {namespace: %s, name: %s, creationTimestamp: '%s'}, "+
			"status: {phase: %s, config: {name: %s}}",
			namespace, name, time.Now().Add(-age).UTC().Format(time.RFC3339), phase, config)
	}
	const day = 24 * time.Hour
	server := fakeapi.New(t, "kind: BuildConfig, metadata: {name: web, namespace: shop}",
		newBuild("shop", "old", "web", "Complete", day),
		newBuild("shop", "young", "web", "Failed", 0),
		newBuild("shop", "running", "gone", "Running", day),
		newBuild("bank", "orphan", "web", "Cancelled", day))
	for name, c := range map[string]struct {
		history History
		want    []string
	}{
		"all that have ended": {History{}, []string{"delete old", "delete young", "delete orphan"}},
		"one namespace":       {History{Namespace: "bank"}, []string{"delete orphan"}},
		"minimum age":         {History{MinimumAge: time.Hour}, []string{"delete old", "delete orphan"}},
		"orphans only":        {History{OrphansOnly: true}, []string{"delete orphan"}},
	} {
		t.Run(name, func(t *testing.T) {
			plan, err := c.history.Builds(t.Context(), server.Client)
			wantPlan(t, plan, err, c.want)
		})
	}
}

func TestHistoryBuildsFailsIfConfigsAreUnreadable(t *testing.T) {
	server := fakeapi.New(t, "kind: Build, metadata: {name: a, namespace: shop}, status: {phase: Complete}")
	server.Fail("GET /apis/build.openshift.io/v1/buildconfigs", http.StatusForbidden)
	_, err := History{OrphansOnly: true}.Builds(t.Context(), server.Client)
	testvalue.WantError(t, err, "Nothing was pruned, since the BuildConfig objects could not be read")
}

func TestHistoryDeployments(t *testing.T) {
	rollout := func(config string, version int, phase string, pods int) string {
		return fmt.Sprintf(`kind: ReplicationController, status: {replicas: %d},
			metadata: {name: %s-%d, namespace: shop, annotations: {%s: %s, %s: '%d', %s: %s}}`,
			pods, config, version, configAnnotation, config, versionAnnotation, version, phaseAnnotation, phase)
	}
	server := fakeapi.New(t,
		"kind: DeploymentConfig, metadata: {name: web, namespace: shop}, status: {latestVersion: 6}",
		"kind: ReplicationController, metadata: {name: standalone, namespace: shop}",
		rollout("web", 1, "Complete", 0),
		rollout("web", 2, "Complete", 1), // It still has a pod.
		rollout("web", 3, "Complete", 0), // It is the last complete one.
		rollout("web", 4, "Failed", 0),
		rollout("web", 5, "Running", 0),
		rollout("web", 6, "Failed", 0), // It is the latest.
		rollout("gone", 1, "Complete", 0))
	plan, err := History{}.Deployments(t.Context(), server.Client)
	wantPlan(t, plan, err, []string{"delete web-1", "delete web-4", "delete gone-1"})
	plan, err = History{OrphansOnly: true}.Deployments(t.Context(), server.Client)
	wantPlan(t, plan, err, []string{"delete gone-1"})
}
