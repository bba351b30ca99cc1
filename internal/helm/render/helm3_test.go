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

func TestRenderTreatsNullsAsHelm3Does(t *testing.T) {
	const template = "values: {{ toJson .Values }}\n"
	schemas := []string{`{}`, `{}`, `{"required": ["a"]}`, `{"properties": {"b": {"not": {"type": "null"}}}}`}
	chartFile := func(name, dependency string) string {
		return fmt.Sprintf("{apiVersion: v2, name: %s, version: 1.0.0, dependencies: [%s]}", name, dependency)
	}
	work := t.TempDir()
	count := 0
	rapid.Check(t, func(t *rapid.T) {
		imports := rapid.SampledFrom([]string{"", ", import-values: [{child: a, parent: b}]"}).Draw(t, "import")
		parent := chartFile("app", "{name: db, alias: child, version: 1.0.0, condition: child.on"+imports+"}")
		files := map[string]string{
			"Chart.yaml":                             parent,
			"values.yaml":                            asJSON(table(t, 2, "child", "cache")),
			"values.schema.json":                     rapid.SampledFrom(schemas).Draw(t, "schema"),
			"templates/a.yaml":                       template,
			"charts/db/Chart.yaml":                   chartFile("db", "{name: cache, version: 1.0.0, condition: cache.on}"),
			"charts/db/values.yaml":                  asJSON(table(t, 2, "cache")),
			"charts/db/templates/a.yaml":             template,
			"charts/db/charts/cache/Chart.yaml":      `{apiVersion: v2, name: cache, version: 1.0.0}`,
			"charts/db/charts/cache/values.yaml":     asJSON(table(t, 2)),
			"charts/db/charts/cache/templates/a.yml": template,
		}
		given := table(t, 2, "child", "cache")
		count++
		dir := filepath.Join(work, fmt.Sprint(count))
		for name, text := range files {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		helm := exec.CommandContext(t.Context(), filepath.Join(testenv.Bin("helm-3"), "helm"), "template", dir, "--values", "-")
		helm.Env = []string{"HOME=" + work}
		helm.Stdin = strings.NewReader(asJSON(given))
		want, helmErr := helm.Output()
		exit, exited := errors.AsType[*exec.ExitError](helmErr)
		failsSchema := exited && strings.Contains(string(exit.Stderr), "schema")
		if helmErr != nil && !failsSchema {
			t.Fatalf("helm failed: %v, %+v", helmErr, exit)
		}
		rendered, err := jobOf(files, given).render(FindNothing)
		if got := Manifest(rendered.Documents...); got != string(want) || (err == nil) != (helmErr == nil) {
			t.Fatalf("chart %v\nvalues %s\ngot %v\n%s\nwant %v\n%s", files, asJSON(given), err, got, helmErr, want)
		}
	})
}
