package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFindReadsFoldersAsPeopleKeepThem(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"app/b.YAML", "app/a.yml", "app/.#a.yml", "app/a.yml~", "app/sub/c.json", "app/built/kustomization.yml", "odd[1].yml", "broken/a.yml"} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"app/sub/loop": "..", "app/link.yml": "a.yml", "broken/gone": "nowhere"} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		"app":                "app/a.yml app/b.YAML app/built+ app/link.yml app/sub/c.json",
		"./app/*.yml":        "app/a.yml app/link.yml",
		"odd[1].yml":         "odd[1].yml",
		"odd[":               "odd[ is neither a file nor a glob",
		"broken":             "broken/gone is a link to nothing",
		"broken/*/a.yml":     "broken/gone is a link to nothing",
		"*/../app/s*/*.json": "app/sub/c.json",
	} {
		found, err := Find(path, true)
		var names []string
		for _, source := range found {
			names = append(names, source.Path+map[bool]string{true: "+"}[source.Kustomization])
		}
		if got := strings.Join(names, " "); err == nil && got != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: want %q, got %q, %v", path, want, got, err)
		}
	}
}
