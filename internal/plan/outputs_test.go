package plan

import (
	"fmt"
	"os"
	"testing"
)

func TestOutputsStart(t *testing.T) {
	for name, c := range map[string]struct{ json, want string }{
		"a new file":          {"plan.json", "<nil>"},
		"no file":             {"", "<nil>"},
		"a missing directory": {"missing/plan.json", "check that the directory exists"},
		"a directory":         {".", "name a regular file"},
		"a playbook":          {"site.yml", "is not overwritten"},
		"a file of variables": {"./vars.json", "is not overwritten"},
		"the other output":    {"./plan.md", "both name"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for _, path := range []string{"site.yml", "vars.json", "plan.md"} {
				if err := os.WriteFile(path, []byte("earlier"), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			err := Outputs{JSON: c.json, Markdown: "plan.md"}.Start([]string{"other.yml", "-e", "@vars.json"})
			wantText(t, fmt.Sprint(err), c.want)
			for path, want := range map[string]string{"site.yml": "earlier", "vars.json": "earlier", "plan.md": "## Plan: incomplete"} {
				text, _ := os.ReadFile(path)
				wantText(t, string(text), want)
			}
		})
	}
}
