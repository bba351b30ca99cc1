package helm

import (
	"strings"
	"testing"

	release "helm.sh/helm/v4/pkg/release/v1"
)

func TestReportTestSuiteLine(t *testing.T) {
	for event, want := range map[release.HookEvent]bool{release.HookTest: false, release.HookPreInstall: true} {
		report := Report(&Release{Info: &release.Info{}, Hooks: []*release.Hook{{Events: []release.HookEvent{event}}}})
		if strings.Contains(report, "TEST SUITE: None") != want {
			t.Errorf("with a hook for %s:\n%s", event, report)
		}
	}
}
