package helm

import (
	"errors"
	"slices"
	"testing"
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
		var got []int
		for _, revision := range notCleanedUp(historyOf(statuses)) {
			got = append(got, revision.Version)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got the revisions %v, want %v", statuses, got, want)
		}
	}
}

func TestUninstallOverride(t *testing.T) {
	last := historyOf("deployed")[0]
	last.Manifest = "own"
	session := sessionWith(t, last)
	skipped := &skippedDeletes{}
	session.config.Releases.Driver = uninstallOverride{
		Driver: session.config.Releases.Driver, last: last, manifest: "with leftovers", skipped: skipped,
	}

	seen, err := session.Last("web")
	if err != nil || seen.Manifest != "with leftovers" {
		t.Fatalf("the SDK reads %+v, %v", seen, err)
	}
	checkError(t, session.config.Releases.Update(seen), "")
	if stored, err := session.config.Releases.Get("web", 1); err != nil || as[*Release](stored).Manifest != "own" {
		t.Errorf("the stored revision is %+v, %v", stored, err)
	}

	skipped.causes = []error{errors.New("cannot read a Secret")}
	_, err = session.config.Releases.Delete("web", 1)
	checkError(t, err, "not fully uninstalled")
}

func TestIsKept(t *testing.T) {
	for document, want := range map[string]bool{
		"metadata: {annotations: {helm.sh/resource-policy: keep}}":     true,
		"metadata: {annotations: {helm.sh/resource-policy: ' Keep '}}": true,
		"metadata: {labels: {helm.sh/resource-policy: keep}}":          false,
		"metadata: [": false,
	} {
		if got := isKept(document); got != want {
			t.Errorf("isKept(%q) is %t", document, got)
		}
	}
}
