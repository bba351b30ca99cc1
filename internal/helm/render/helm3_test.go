//go:build integration

package render

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kubeplay/tests/rig/testenv"
)

func TestNullsActAsInTheRealHelm3(t *testing.T) {
	const template = "values: {{ toJson .Values }}\n"
	work := t.TempDir()
	count := 0
	rapid.Check(t, func(t *rapid.T) {
		files := map[string]string{
			"Chart.yaml": `{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: db, alias: child, version: 1.0.0, condition: child.on` +
				rapid.SampledFrom([]string{"", ", import-values: [{child: a, parent: b}]"}).Draw(t, "import") + `}]}`,
			"values.yaml":                            asJSON(table(t, 2, "child", "cache")),
			"values.schema.json":                     rapid.SampledFrom([]string{`{}`, `{}`, `{"required": ["a"]}`, `{"properties": {"b": {"not": {"type": "null"}}}}`}).Draw(t, "schema"),
			"templates/a.yaml":                       template,
			"charts/db/Chart.yaml":                   `{apiVersion: v2, name: db, version: 1.0.0, dependencies: [{name: cache, version: 1.0.0, condition: cache.on}]}`,
			"charts/db/values.yaml":                  asJSON(table(t, 2, "cache")),
			"charts/db/templates/a.yaml":             template,
			"charts/db/charts/cache/Chart.yaml":      `{apiVersion: v2, name: cache, version: 1.0.0}`,
			"charts/db/charts/cache/values.yaml":     asJSON(table(t, 2)),
			"charts/db/charts/cache/templates/a.yml": template,
		}
		given := table(t, 2, "child", "cache")
		count++
		folder := filepath.Join(work, fmt.Sprint(count))
		for name, text := range files {
			path := filepath.Join(folder, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		helm := exec.CommandContext(t.Context(), filepath.Join(testenv.Bin("helm-3"), "helm"), "template", folder, "--values", "-")
		helm.Env = []string{"HOME=" + work}
		helm.Stdin = strings.NewReader(asJSON(given))
		want, refusal := helm.Output()
		if exit, ended := errors.AsType[*exec.ExitError](refusal); refusal != nil && (!ended || !strings.Contains(string(exit.Stderr), "schema")) {
			t.Fatalf("helm failed: %v, %+v", refusal, exit)
		}
		rendered, err := jobOf(files, given).render(FindNothing)
		if got := Manifest(rendered.Documents...); got != string(want) || (err == nil) != (refusal == nil) {
			t.Fatalf("chart %v\nvalues %s\ngot %v\n%s\nwant %v\n%s", files, asJSON(given), err, got, refusal, want)
		}
	})
}
