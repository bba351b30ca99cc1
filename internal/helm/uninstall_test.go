package helm

import (
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
)

func TestNotCleanedUp(t *testing.T) {
	for statuses, want := range map[string][]int{
		"failed":                                  nil,
		"superseded deployed":                     nil,
		"superseded failed deployed":              {2},
		"failed failed":                           {1},
		"superseded deployed failed failed":       {2, 3},
		"deployed superseded failed":              {1, 2},
		"superseded superseded failed":            {2},
		"superseded uninstalled failed failed":    {3},
		"superseded deployed pending-upgrade":     {2},
		"superseded deployed failed uninstalling": {2, 3},
	} {
		var history []*Release
		for i, status := range strings.Fields(statuses) {
			history = append(history, &Release{Version: i + 1, Info: &release.Info{Status: common.Status(status)}})
		}
		var got []int
		for _, revision := range notCleanedUp(history) {
			got = append(got, revision.Version)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got the revisions %v, want %v", statuses, got, want)
		}
	}
}
