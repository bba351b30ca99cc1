package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// makeTree creates empty files in a new working directory. A path that ends in a slash is a directory.
func makeTree(t *testing.T, paths string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path := range strings.FieldsSeq(paths) {
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if err == nil && !strings.HasSuffix(path, "/") {
			err = os.WriteFile(path, nil, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// wantFound checks the result of Find. want lists the paths, with + after a kustomization, or is the start of the error.
func wantFound(t *testing.T, finder Finder, path, want string) {
	t.Helper()
	found, err := finder.Find(path)
	var names []string
	for _, source := range found {
		name := source.Path
		if source.Kustomization {
			name += "+"
		}
		names = append(names, name)
	}
	got := strings.Join(names, " ")
	matches := got == want
	if err != nil {
		matches = want != "" && strings.HasPrefix(err.Error(), want)
	}
	if !matches {
		t.Errorf("%s: want %q, got %q, %v", path, want, got, err)
	}
}

func TestFind(t *testing.T) {
	makeTree(t, "app/b.YAML app/a.yml app/.#a.yml app/a.yml~ app/sub/c.json app/built/kustomization.yml odd[1].yml broken/a.yml")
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
		wantFound(t, Finder{Recursive: true}, path, want)
	}
}

func excluding(t *testing.T, globs string) Exclusions {
	t.Helper()
	exclusions, err := ParseExclusions(strings.Fields(globs))
	if err != nil {
		t.Fatal(err)
	}
	return exclusions
}

func TestExclude(t *testing.T) {
	makeTree(t, "app/a.yml app/values.yaml app/tests/t.yml app/db/b.yml app/db/values.yaml built/kustomization.yaml built/c.yml")
	for _, c := range []struct{ path, exclude, want string }{
		{"app", "values.yaml tests/", "app/a.yml app/db/b.yml"},
		{"app", "./db/*.yaml app/tests/*", "app/a.yml app/db/b.yml app/values.yaml"},
		{"app", "app [!a]*", "app/a.yml"},
		{"app/*/*", "db", "app/tests/t.yml"},
		{"app/values.yaml", "values.*", ""},
		{"app/*.yaml", "values.*", "app/*.yaml holds no .yaml, .yml or .json file: check the path and exclude"},
		{"built/*", "kustomization.yaml", "built/c.yml"},
		{"built", "kustomization.yaml", "built/c.yml"},
		{"built", "c.yml /built/*", "built+"},
	} {
		wantFound(t, Finder{Recursive: true, Exclude: excluding(t, c.exclude)}, c.path, c.want)
	}
	for _, glob := range []string{"", " ", "**/values.yaml", "a[", "a/[", "../a", "."} {
		if _, err := ParseExclusions([]string{glob}); err == nil {
			t.Errorf("%q is accepted", glob)
		}
	}
}

func TestCheckComplete(t *testing.T) {
	for name, c := range map[string]struct {
		tree, paths, exclude string
		recursive            bool
		want                 string
	}{
		"other files":                {tree: "m/a.yml m/README.md m/docs/a.md m/.old/b.yml m/unused/", paths: "m"},
		"an empty subdirectory":      {tree: "m/a.yml m/db/", paths: "m", recursive: true, want: "m/db is an empty directory"},
		"a submodule with only .git": {tree: "m/a.yml m/db/.git", paths: "m", recursive: true, want: "m/db is an empty directory"},
		"a placeholder":              {tree: "m/a.yml m/db/.gitkeep", paths: "m", recursive: true},
		"an empty match of a glob":   {tree: "m/web/a.yml m/db/", paths: "m/*", want: "m/db is an empty directory"},
		"an empty directory in a glob": {
			tree: "m/web/k8s/a.yml m/db/", paths: "m/*/k8s/*.yml", want: "m/db is an empty directory",
		},
		"a template":                    {tree: "m/a.yml m/b.yml.j2", paths: "m", want: "m/b.yml.j2 is a template"},
		"a template next to a glob":     {tree: "m/a.yml m/b.yml.j2", paths: "m/*.yml", want: "m/b.yml.j2 is a template"},
		"a template that no glob means": {tree: "m/a.yml m/nginx.conf.j2", paths: "m/*.yml"},
		"an unread subdirectory": {
			tree: "m/a.yml m/db/deep/b.yml", paths: "m", want: "m/db is not read, and holds m/db/deep/b.yml",
		},
		"one that another path reads":   {tree: "m/a.yml m/db/b.yml m/k/kustomization.yaml m/k/c.yml", paths: "m m/db m/k"},
		"one that is read only in part": {tree: "m/a.yml m/db/b.yml m/db/c.yml", paths: "m m/db/b.yml", want: "holds m/db/c.yml"},
		"all of them excluded": {
			tree: "m/a.yml m/b.yml.j2 m/db/b.yml m/web/values.yaml", paths: "m", exclude: "*.j2 db values.yaml",
		},
		"an empty directory is excluded": {tree: "m/web/a.yml m/db/", paths: "m/*/a.yml", exclude: "db"},
	} {
		t.Run(name, func(t *testing.T) {
			makeTree(t, c.tree)
			finder := Finder{Recursive: c.recursive, Exclude: excluding(t, c.exclude)}
			for path := range strings.FieldsSeq(c.paths) {
				if _, err := finder.Find(path); err != nil {
					t.Fatal(err)
				}
			}
			if err := finder.CheckComplete(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("want %q, got %v", c.want, err)
			}
		})
	}
}
