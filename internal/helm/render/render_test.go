package render

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	"pgregory.net/rapid"

	"kubeplay/internal/helm/charts"
	"kubeplay/internal/testenv"
)

const cpuLimitVariable = "TEST_CPU_LIMIT"

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == Subcommand {
		if limit, err := time.ParseDuration(os.Getenv(cpuLimitVariable)); err == nil {
			cpuLimit = limit
		}
		if err := Serve(os.Stdin, os.Stdout); err != nil {
			panic(err)
		}
		return
	}
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

func jobOf(files map[string]string, values map[string]any) Job {
	chart := &charts.Chart{}
	for name, text := range files {
		chart.Files = append(chart.Files, &common.File{Name: name, Data: []byte(text)})
	}
	return Job{Chart: chart, Values: values}
}

func jobWithTemplate(template string, values map[string]any) Job {
	return jobOf(map[string]string{"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "templates/a.yaml": template}, values)
}

// table draws values from few keys, so that the layers meet. The keys of subcharts and of globals hold tables.
func table(t *rapid.T, depth int, subcharts ...string) map[string]any {
	values := map[string]any{}
	for _, key := range []string{"a", "b", "on"} {
		switch kind := rapid.IntRange(0, 4).Draw(t, key); {
		case kind == 1:
			values[key] = nil
		case kind == 2 || kind > 2 && key == "on":
			values[key] = rapid.Bool().Draw(t, "value")
		case kind > 2 && depth > 0:
			values[key] = table(t, depth-1)
		}
	}
	if depth == 2 && rapid.Bool().Draw(t, "global") {
		values["global"] = table(t, 1)
	}
	if len(subcharts) > 0 && rapid.Bool().Draw(t, subcharts[0]) {
		values[subcharts[0]] = table(t, 2, subcharts[1:]...)
	}
	return values
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func TestNullsActAsInTheRealHelm3(t *testing.T) {
	const template = "values: {{ toJson .Values }}\n"
	work, count := t.TempDir(), 0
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
		helm.Env, helm.Stdin = []string{"HOME=" + work}, strings.NewReader(asJSON(given))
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

func TestValuesAndLookupsReachTheChildWithTheirTypes(t *testing.T) {
	job := jobWithTemplate(`text: '{{ .Values.int }} {{ .Values.float }} {{ toJson .Values.empty }} {{ (lookup "v1" "Pod" "a" "b").size }}'`,
		map[string]any{"int": int64(3000000), "float": 3000000.0, "empty": []any{[]any{}, map[string]any{}, nil}})
	output, err := job.Run(t.Context(), func(_, kind, _, _ string) (map[string]any, error) {
		return map[string]any{"size": int64(len(kind) * 1000000)}, nil
	})
	if want := "text: '3000000 3e+06 [[],{},null] 3000000'"; err != nil || output.Documents[0].Text != want {
		t.Errorf("got %+v, %v, want %s", output, err, want)
	}
	_, err = job.Run(t.Context(), func(_, _, _, _ string) (map[string]any, error) { return nil, errors.New("pods is forbidden") })
	if err == nil || !strings.Contains(err.Error(), "pods is forbidden") {
		t.Errorf("got %v", err)
	}
}

const endless = `{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}`

func TestAChartIsHeldToItsLimits(t *testing.T) {
	defer func(before time.Duration) { cpuLimit = before }(cpuLimit)
	for template, c := range map[string]struct {
		cpu  time.Duration
		says string
	}{
		endless:                       {2 * time.Second, "limit of 2s of processor time"},
		`{{ until 400000000 | len }}`: {time.Minute, "limit of 2048 MiB of memory"},
	} {
		cpuLimit = c.cpu
		t.Setenv(cpuLimitVariable, c.cpu.String())
		if _, err := jobWithTemplate(template, nil).Run(t.Context(), FindNothing); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got %v, want %q", err, c.says)
		}
	}
}

func TestARenderingEndsWithItsTask(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := jobWithTemplate(`{{ lookup "v1" "Pod" "" "" }}`+endless, nil).Run(ctx, func(_, _, _, _ string) (map[string]any, error) {
		cancel()
		return nil, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
