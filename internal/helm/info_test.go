package helm

import (
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	for _, test := range []struct {
		name, statuses, states string
		want                   int // 0 for no revision
	}{
		{"deployed by default", "superseded deployed", "", 2},
		{"failed by default", "deployed failed", "", 2},
		{"not pending by default", "deployed pending-upgrade", "", 0},
		{"pending", "deployed pending-upgrade", "pending", 2},
		{"all", "uninstalled", "all", 1},
		{"superseded alone searches the history", "superseded superseded deployed", "superseded", 2},
		{"superseded with another state does not", "superseded deployed", "superseded failed", 0},
		{"no release", "", "all", 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			found, err := sessionWith(t, historyOf(test.statuses)...).Find("web", strings.Fields(test.states))
			got := 0
			if found != nil {
				got = found.Version
			}
			if err != nil || got != test.want {
				t.Errorf("got revision %d, %v, want %d", got, err, test.want)
			}
		})
	}
}
