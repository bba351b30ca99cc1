package definitions

import (
	"os"
	"slices"
	"strings"
	"testing"

	"kubeplay/internal/ansible"
	"kubeplay/internal/manifest"
	"kubeplay/internal/task"
)

func configMapYAML(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}\n"
}

// chdirToFiles makes a new working directory that holds the given files.
func chdirToFiles(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLoad(t *testing.T) {
	chdirToFiles(t, map[string]string{"a.yml": configMapYAML("a"), "b.yml": configMapYAML("b")})
	named := manifest.Defaults{APIVersion: "v1", Kind: "ConfigMap", Name: "named"}
	for name, c := range map[string]struct {
		request   task.Request
		source    Source
		defaults  manifest.Defaults
		wantNames []string
		wantError string
	}{
		"no source":                      {defaults: named, wantNames: []string{"named"}},
		"a definition":                   {source: Source{Definition: configMapYAML("a")}, wantNames: []string{"a"}},
		"an empty definition":            {source: Source{Definition: []any{}}},
		"an empty definition and a name": {source: Source{Definition: ""}, defaults: named, wantNames: []string{"named"}},
		"a null definition":              {request: task.Request{Args: map[string]any{"definition": nil}}},
		"no kind":                        {source: Source{Definition: "{metadata: {name: a}}"}, wantError: "object 1 has no kind"},
		"templates": {
			request:   task.Request{Templates: []task.Template{{Output: ansible.Value{Any: configMapYAML("a")}}, {}}},
			wantNames: []string{"a"},
		},
		"a list of files":        {source: Source{Src: []any{"b.yml", "a.yml"}}, wantNames: []string{"b", "a"}},
		"a glob with exclude":    {source: Source{Src: "*.yml", Exclude: []string{"a.yml"}}, wantNames: []string{"b"}},
		"an empty list of files": {source: Source{Src: []any{}}, wantError: "src is an empty list"},
		"an empty path":          {source: Source{Src: []any{"a.yml", ""}}, wantError: "an item of src is empty"},
		"a missing file":         {source: Source{Src: "c.yml"}, wantError: "Could not find or access"},
		"an object as src":       {source: Source{Src: map[string]any{}}, wantError: "use definition"},
	} {
		t.Run(name, func(t *testing.T) {
			objects, err := NewLoader(&task.Task{Request: c.request}, c.source, 0).Load(t.Context(), c.defaults)
			checkError(t, err, c.wantError)
			var names []string
			for _, object := range objects {
				names = append(names, object.GetName())
			}
			if !slices.Equal(names, c.wantNames) {
				t.Errorf("got %v, want %v", names, c.wantNames)
			}
		})
	}
}

func TestLoadMasksSecretHoweverItsKindIsSpelled(t *testing.T) {
	for _, kind := range []string{"Secret", "secret", "secrets"} {
		var current task.Task
		source := Source{Definition: map[string]any{"stringData": map[string]any{"password": "correct horse"}}}
		defaults := manifest.Defaults{APIVersion: "v1", Kind: kind, Name: "login"}
		if _, err := NewLoader(&current, source, 0).Load(t.Context(), defaults); err != nil {
			t.Fatal(err)
		}
		if got := current.Message("denied: correct horse is too weak"); got != "denied: ******** is too weak" {
			t.Errorf("kind %s: got %q", kind, got)
		}
	}
}

func TestCheckComplete(t *testing.T) {
	chdirToFiles(t, map[string]string{"a.yml": configMapYAML("a"), "empty.yml": "", "comment.yml": "# Nothing yet.\n"})
	for name, c := range map[string]struct {
		request   task.Request
		source    Source
		wantError string
	}{
		"a file with only a comment": {source: Source{Src: []any{"a.yml", "comment.yml"}}},
		"an empty file":              {source: Source{Src: []any{"a.yml", "empty.yml"}}, wantError: "empty.yml is empty"},
		"an empty item": {
			source:    Source{Definition: []any{configMapYAML("a"), ""}},
			wantError: "item 2 of definition is empty",
		},
		"an empty template": {
			request:   task.Request{Templates: []task.Template{{Path: "a.j2", Blank: true}}},
			wantError: "a.j2 is empty",
		},
	} {
		t.Run(name, func(t *testing.T) {
			loader := NewLoader(&task.Task{Request: c.request}, c.source, 0)
			if _, err := loader.Load(t.Context(), manifest.Defaults{}); err != nil {
				t.Fatal(err)
			}
			checkError(t, loader.CheckComplete(t.Context()), c.wantError)
		})
	}
}

func TestEmptyOption(t *testing.T) {
	for name, c := range map[string]struct {
		args   map[string]any
		source Source
		want   string
	}{
		"no source":             {},
		"a definition":          {source: Source{Definition: "kind: Pod", Src: ""}},
		"a list with content":   {source: Source{Definition: []any{"", "kind: Pod"}}},
		"an empty definition":   {source: Source{Definition: map[string]any{}}, want: "definition"},
		"a list of empty items": {source: Source{Definition: []any{"", nil}}, want: "definition"},
		"a null alias":          {args: map[string]any{"inline": nil}, want: "definition"},
		"an empty src":          {source: Source{Src: ""}, want: "src"},
		"a null template":       {args: map[string]any{"template": nil}, want: "template"},
	} {
		if got := c.source.EmptyOption(&task.Task{Request: task.Request{Args: c.args}}); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// checkError fails the test unless err contains want. An empty want means no error.
func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if (err != nil) != (want != "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}
