package plan

import (
	"slices"
	"testing"

	"kubeplay/internal/setup/controller"
)

func TestEnvironmentKeepsTheUsersChoices(t *testing.T) {
	user := controller.Callbacks{Variable: "CALLBACKS", Enabled: []string{Callback, "timer"}, ResultFormat: "json"}
	want := []string{"KUBEPLAY_PLAN=1", "KUBEPLAY_PLAN_REPORT=report", "CALLBACKS=timer," + Callback}
	if got := Environment(user, Outputs{JSON: "plan.json"}, "report"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
