package workload

import (
	"strings"
	"testing"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/ready"
)

func TestCheckKind(t *testing.T) {
	for name, c := range map[string]struct {
		editor Editor
		action Action
		want   string
	}{
		"pause a Deployment":           {editorOf("apps", "Deployment"), Pause, ""},
		"restart a DaemonSet":          {editorOf("apps", "DaemonSet"), Restart, ""},
		"pause a StatefulSet":          {editorOf("apps", "StatefulSet"), Pause, "pauses only Deployments"},
		"restart a Job":                {editorOf("batch", "Job"), Restart, "Cannot restart a Job of batch/v1"},
		"restart another group's kind": {editorOf("example.test", "Deployment"), Restart, "of apps/v1 has a rollout"},
	} {
		t.Run(name, func(t *testing.T) { wantError(t, c.editor.checkKind(c.action), c.want) })
	}
}

func TestActionCheck(t *testing.T) {
	for name, c := range map[string]struct {
		action             Action
		spec, err, warning string
	}{
		"restart":                  {action: Restart, spec: "{}"},
		"restart while paused":     {action: Restart, spec: "{paused: true}", err: "it is paused"},
		"resume while paused":      {action: Resume, spec: "{paused: true}"},
		"restart with OnDelete":    {action: Restart, spec: "{updateStrategy: {type: OnDelete}}", warning: "only when you delete it"},
		"restart with a partition": {action: Restart, spec: "{updateStrategy: {rollingUpdate: {partition: 2}}}", warning: "partition 2"},
	} {
		t.Run(name, func(t *testing.T) {
			var log notice.Log
			wantError(t, c.action.check(notice.With(t.Context(), &log), objectOf(t, "spec: "+c.spec)), c.err)
			if got := strings.Join(log.Warnings(), "\n"); (got != "") != (c.warning != "") || !strings.Contains(got, c.warning) {
				t.Errorf("got the warning %q, want %q", got, c.warning)
			}
		})
	}
}

func TestPauseObserved(t *testing.T) {
	for observed, want := range map[string]ready.Phase{"1": ready.Pending, "2": ready.Met} {
		object := objectOf(t, "metadata: {generation: 2}\nstatus: {observedGeneration: "+observed+"}")
		if got := pauseObserved(object); got.Phase != want {
			t.Errorf("observed generation %s: got %+v", observed, got)
		}
	}
}
