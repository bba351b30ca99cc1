//go:build integration

package controller

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kubeplay/tests/rig/testenv"
)

func TestFindBehindWrapper(t *testing.T) {
	for _, toolset := range []string{testenv.Legacy, testenv.Oldest} {
		fakeAnsible(t, `exec "$REAL" "$@"`)
		t.Setenv("REAL", filepath.Join(testenv.Bin(toolset), "ansible-playbook"))
		found, err := Find(t.Context())
		if err != nil || !strings.HasPrefix("ansible-"+string(found.Version), toolset+".") {
			t.Fatalf("%s: got %+v, %v", toolset, found, err)
		}
		if _, err := os.Stat(found.Library + "/release.py"); err != nil || len(found.ActionPlugins) == 0 {
			t.Errorf("%s: got %+v, %v", toolset, found, err)
		}
	}
}

func TestFindReportsBrokenConfigWithoutItsText(t *testing.T) {
	home := fakeAnsible(t, "")
	t.Setenv("PATH", testenv.Bin(testenv.Newest))
	if err := os.WriteFile(home+"/ansible.cfg", []byte("token = hunter2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Find(t.Context())
	if err == nil || !strings.Contains(err.Error(), "ansible.cfg") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
