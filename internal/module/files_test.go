package module

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"kubeplay/internal/base/file"
	"kubeplay/internal/cluster/kubeconfig"
	"kubeplay/internal/helm/charts"
	"kubeplay/internal/manifest"
	"kubeplay/internal/manifest/configmap"
	"kubeplay/internal/module/openshift"
	"kubeplay/internal/task"
	"kubeplay/internal/task/definitions"
)

const (
	cleanYAML = "kind: Config\ncurrent-context: café\ncontexts:\n- name: café\n  context:\n    cluster: a\n"
	cleanEnv  = "# note\nNAME=café\nPORT=80\n"
)

// fileReaders are the ways in which a task's file is read. clean is a plainly encoded file of the format that each takes.
var fileReaders = []struct {
	name, clean string
	read        func(ctx context.Context, path string) (any, error)
}{
	{"src", cleanYAML, func(ctx context.Context, path string) (any, error) {
		return definitions.NewLoader(new(task.Task), definitions.Source{Src: path}, 0).Load(ctx, manifest.Defaults{})
	}},
	{"kubeconfig", cleanYAML, func(_ context.Context, path string) (any, error) {
		data, err := file.Read(path)
		if err != nil {
			return nil, err
		}
		return kubeconfig.Decode(data)
	}},
	{"values_files", cleanYAML, func(ctx context.Context, path string) (any, error) {
		return charts.Values{Files: []string{path}, ReadFile: new(task.Task).ReadFile}.Merge(ctx)
	}},
	{"env_files", cleanEnv, func(ctx context.Context, path string) (any, error) {
		values, _, err := configmap.Sources{EnvFiles: []string{path}, Decrypted: new(task.Task).Decrypted}.Read(ctx)
		return values, err
	}},
	{"parameter_file", cleanEnv, func(_ context.Context, path string) (any, error) {
		return openshift.ReadParameterFile(new(task.Task), path)
	}},
}

// writeTemp writes text to a new file whose name has a space and an accent, and returns its path.
func writeTemp(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my café.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Each odd file must give the same result as the clean one, or an error that names the cause.
func TestFileReadersOddEncodingsAndWhitespace(t *testing.T) {
	replacing := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	encoded := func(encode func(string) (string, error)) func(string) string {
		return func(text string) string {
			text, _ = encode(text)
			return text
		}
	}
	for name, odd := range map[string]struct {
		save     func(string) string
		yamlOnly bool
		cause    string
	}{
		"BOM":                  {save: func(text string) string { return "\uFEFF" + text }},
		"CRLF":                 {save: replacing("\n", "\r\n")},
		"CR":                   {save: replacing("\n", "\r")},
		"CRLF converted twice": {save: replacing("\n", "\r\r\n")},
		"UTF-16":               {save: encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String)},
		"UTF-16 with no BOM": {
			save:  encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String),
			cause: "line 1 is not valid UTF-8",
		},
		"no last line end": {save: strings.TrimSpace},
		"blank lines":      {save: replacing("\n", "\n\n  \n")},
		"Windows-1252":     {save: encoded(charmap.Windows1252.NewEncoder().String), cause: "line 2 is not valid UTF-8"},
		"trailing spaces":  {save: replacing("\n", " \t\n"), yamlOnly: true},
		"empty documents":  {save: func(text string) string { return "---\n# note\n---\n" + text + "---\n---\n" }, yamlOnly: true},
		"tabs":             {save: replacing("    ", "\t\t", "  ", "\t"), yamlOnly: true, cause: "is indented with a tab"},
		"no-break spaces":  {save: replacing("kind: ", "kind:\u00A0"), yamlOnly: true, cause: "line 1 has a no-break space"},
	} {
		for _, reader := range fileReaders {
			if odd.yamlOnly && reader.clean != cleanYAML {
				continue
			}
			want, err := reader.read(t.Context(), writeTemp(t, reader.clean))
			if err != nil {
				t.Fatal(err)
			}
			got, err := reader.read(t.Context(), writeTemp(t, odd.save(reader.clean)))
			if odd.cause != "" {
				wantError(t, reader.name+", "+name, err, odd.cause)
			} else if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s, %s: got %v, %v; want %v", reader.name, name, got, err, want)
			}
		}
	}
}

func TestFileReadersRejectFilesPastALimit(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	huge := writeTemp(t, "")
	if syscall.Mkfifo(pipe, 0o600) != nil || os.Truncate(huge, file.MaxSize+1) != nil {
		t.Fatal("cannot make the files")
	}
	anyFile := map[string]string{pipe: "not a regular file", "/dev/zero": "not a regular file", huge: "larger than"}
	yamlFiles := map[string]string{
		writeTemp(t, "a: &a "+strings.Repeat("x", 1<<16)+"\nb: ["+strings.Repeat("*a,", 1100)+"]"): "aliases expand",
		writeTemp(t, "a: "+strings.Repeat("[", 300)+strings.Repeat("]", 300)):                      "nested deeper",
		writeTemp(t, "a: ["+strings.Repeat(",", 4_000_000)+"]"):                                    "keys and items",
	}
	for _, reader := range fileReaders {
		for path, cause := range anyFile {
			_, err := reader.read(t.Context(), path)
			wantError(t, reader.name, err, cause)
		}
		for path, cause := range yamlFiles {
			if reader.clean == cleanYAML {
				_, err := reader.read(t.Context(), path)
				wantError(t, reader.name, err, cause)
			}
		}
	}
}

func TestValuesFileFromURLHasSizeLimit(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(file.MaxSize+1))
	}))
	defer server.Close()
	_, err := charts.Values{Files: []string{server.URL}}.Merge(t.Context())
	wantError(t, "values_files", err, "larger than the limit")
}

func wantError(t *testing.T, what string, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("%s: got %v, want %q", what, err, cause)
	}
}
