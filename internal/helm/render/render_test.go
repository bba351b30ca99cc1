package render

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	"pgregory.net/rapid"

	"kubeplay/internal/helm/charts"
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

// table draws values from few keys, so that the layers overlap. The keys of subcharts and of globals hold tables.
func table(t *rapid.T, depth int, subcharts ...string) map[string]any {
	values := map[string]any{}
	for _, key := range []string{"a", "b", "on"} {
		kind := rapid.IntRange(0, 4).Draw(t, key)
		switch {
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

func TestRunKeepsTheTypesOfValuesAndLookups(t *testing.T) {
	job := jobWithTemplate(`text: '{{ .Values.int }} {{ .Values.float }} {{ toJson .Values.empty }} `+
		`{{ (lookup "v1" "Pod" "a" "b").size }}'`,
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

func TestRunEnforcesLimits(t *testing.T) {
	defer func(before time.Duration) { cpuLimit = before }(cpuLimit)
	for template, c := range map[string]struct {
		cpu     time.Duration
		wantErr string
	}{
		endless:                       {2 * time.Second, "limit of 2s of processor time"},
		`{{ until 400000000 | len }}`: {time.Minute, "limit of 2048 MiB of memory"},
	} {
		cpuLimit = c.cpu
		t.Setenv(cpuLimitVariable, c.cpu.String())
		_, err := jobWithTemplate(template, nil).Run(t.Context(), FindNothing)
		if err == nil || !strings.Contains(err.Error(), c.wantErr) {
			t.Errorf("got %v, want %q", err, c.wantErr)
		}
	}
}

func TestRunStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := jobWithTemplate(`{{ lookup "v1" "Pod" "" "" }}`+endless, nil).Run(ctx, func(_, _, _, _ string) (map[string]any, error) {
		cancel()
		return nil, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
