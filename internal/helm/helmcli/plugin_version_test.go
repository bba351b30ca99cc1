package helmcli

import (
	"os/exec"
	"strings"
	"testing"
)

func TestPluginMatchesVersion(t *testing.T) {
	plugin := Plugin{Version: "1.2.0", Directory: t.TempDir()}
	git := func(arguments ...string) string {
		options := []string{"-C", plugin.Directory, "-c", "user.name=test", "-c", "user.email=test@example.test"}
		output, err := exec.CommandContext(t.Context(), "git", append(options, arguments...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return strings.TrimSpace(string(output))
	}
	git("init", "--initial-branch=main")
	git("commit", "--allow-empty", "--message=old")
	git("tag", "v0.9.0")
	git("commit", "--allow-empty", "--message=new")
	git("tag", "v2.0.1")
	for requested, want := range map[string]bool{
		"": true, "1.2.0": true, "v1.2.0": true, "^1.1": true, "v2.0.1": true, "main": true, git("rev-parse", "HEAD"): true,
		"1.3.0": false, "v0.9.0": false, "develop": false, git("rev-parse", "HEAD~"): false,
	} {
		if got := plugin.matchesVersion(t.Context(), requested); got != want {
			t.Errorf("matchesVersion(%q) is %t", requested, got)
		}
	}
}
