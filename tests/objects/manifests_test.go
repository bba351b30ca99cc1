//go:build integration

package objects

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"kubeplay/tests/rig/e2e"
)

func TestSrcURL(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" || r.URL.Path != "/app.yml" {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, "kind: ConfigMap\nmetadata: {name: a}\n---\nkind: Secret\nmetadata: {name: a}\n")
	}))
	defer server.Close()

	output := e2e.Play{
		File: "../testdata/manifest-url.yml",
		Vars: map[string]any{"base": strings.Replace(server.URL, "://", "://me:hunter2@", 1), "query": "token=hunter2"},
	}.Pass(t)
	e2e.WantText(t, output, server.Listener.Addr().String()+"/missing.yml?***: HTTP Error 404: Not Found")
	e2e.WantNoText(t, output, "hunter2")
}

// The test writes its own files, since Git and editors would normalise their encodings and line endings.
func TestSrcEncodingsAndInvalidFiles(t *testing.T) {
	t.Parallel()
	const clean = "kind: ConfigMap\nmetadata: {name: a}\ndata:\n  text: |\n    é/😀\n    two\n"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	const tabbed = "{\n\t\"kind\": \"ConfigMap\",\n\t\"metadata\": {\"name\": \"a\"},\n" +
		"\t\"data\": {\"text\": \"\\u00e9\\/\\ud83d\\ude00\\ntwo\\n\"}\n}"
	duplicated := e2e.TempFile(t, "duplicated.yml", "data: {text: lost}\n"+clean)
	broken := e2e.TempFile(t, "broken.yml",
		"kind: Secret\nmetadata: {name: unwritten}\n---\nkind: Secret\nstringData:\n  a: b\n c: hunter2\n")

	output := e2e.Play{File: "../testdata/manifest-files.yml", Vars: map[string]any{
		"clean":  e2e.TempFile(t, "clean.yml", clean),
		"broken": broken,
		"awkward": []string{
			e2e.TempFile(t, "windows.yml", "\uFEFF"+windows), e2e.TempFile(t, "wide.yml", wide),
			e2e.TempFile(t, "tabbed.json", tabbed), duplicated,
		},
	}}.Pass(t)
	e2e.WantText(t, output, duplicated+`: document 1, line 4: duplicate key "data"`,
		broken+": document 2, at or after line 3: invalid YAML")
	e2e.WantNoText(t, output, "hunter2")
}
