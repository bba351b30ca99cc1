package helm

import (
	"bytes"
	"cmp"
	"errors"
	"testing"

	chartcommon "helm.sh/helm/v4/pkg/chart/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"kubeplay/internal/helm/render"
)

// compareOutput compares the fields of a stored ConfigMap with a template for them. Revision 3 is the last one,
// the cluster serves example.test/v1, and every lookup finds an object.
func compareOutput(t *testing.T, desired Desired, description, stored, template string) (bool, error) {
	t.Helper()
	const head = "kind: ConfigMap\nmetadata: {name: app}\n"
	comparison := outputComparison{
		desired: desired,
		last:    &Release{Version: 3, Manifest: head + stored, Info: &releasev1.Info{Description: description}},
		lookup: func(_, _, _, _ string) (map[string]any, error) {
			return map[string]any{"data": map[string]any{"key": "live"}}, nil
		},
		output: outputOf,
	}
	return comparison.equal(t.Context(), render.Job{
		Chart:       chartOf(map[string]string{"templates/a.yaml": head + template, "values.yaml": "defaults: {unset: null}"}),
		Release:     chartcommon.ReleaseOptions{Name: "app", Revision: 4, IsUpgrade: true},
		APIVersions: []string{"v1", "example.test/v1"},
	})
}

func TestOutputComparison(t *testing.T) {
	const (
		found       = `(lookup "v1" "Secret" "ns" "app")`
		hasAPI      = `(.Capabilities.APIVersions.Has "example.test/v1")`
		noUpgrade   = `{{ if .Release.IsUpgrade }}{{ fail "no upgrades" }}{{ end }}`
		needsAPI    = `{{ if not ` + hasAPI + ` }}{{ fail "install the CRD" }}{{ end }}`
		needsLookup = `key: {{ required "create the Secret" ` + found + `.data.key }}` + "\n"
	)
	for _, test := range []struct {
		name, description, stored, template string
		want                                bool
		wantErr                             string
	}{
		{name: "unchanged", stored: "size: 1", template: "size: 1", want: true},
		{name: "edited", stored: "size: 1", template: "size: 2"},
		{
			name:   "random values and times",
			stored: "v: [0, '7', ba, '1999', a, old]",
			template: `v: [{{ randInt 0 2 }}, '{{ randNumeric 1 }}', {{ shuffle "ab" }}, '{{ now | date "2006" }}', ` +
				`{{ index (list "a" "b") (randInt 0 2) }}, {{ uuidv4 }}]`,
			want: true,
		},
		{name: "edited next to a random value", stored: "v: [0, 1]", template: "v: [{{ randInt 0 2 }}, 2]"},
		{name: "its own revision", description: "Upgrade complete", stored: "v: 3", template: "v: {{ .Release.Revision }}", want: true},
		{
			name:     "made while a lookup found nothing, with a custom API",
			stored:   "v: generated",
			template: `{{ if and ` + hasAPI + ` (not ` + found + `) }}v: generated{{ end }}`,
			want:     true,
		},
		{
			name:        "rolled back to an upgrade",
			description: "Rollback to 2",
			stored:      "v: true",
			template:    "v: {{ .Release.IsUpgrade }}",
			want:        true,
		},
		{
			name:     "made by Helm 4, of a chart that rejects the other conditions",
			stored:   "v: {}",
			template: noUpgrade + needsAPI + "v: {{ toJson .Values.defaults }}",
			want:     true,
		},
		{name: "made before the cluster had an API", stored: "v: false", template: noUpgrade + "v: {{ " + hasAPI + " }}", want: true},
		{name: "edited, in a chart that rejects upgrades", stored: "size: 1", template: noUpgrade + "size: 2"},
		{name: "needs its lookup", stored: "key: live\nv: 1", template: needsLookup + "v: {{ randInt 0 2 }}", want: true},
		{name: "needs its lookup, and differs", stored: "key: live\nv: 1", template: needsLookup + "v: 2", wantErr: "find nothing, failed"},
		{
			name:     "renders only without lookups, and differs",
			stored:   "v: 1",
			template: `v: 2{{ if ` + found + ` }}{{ fail "exists" }}{{ end }}`,
			wantErr:  "exists",
		},
		{
			name:     "renders only without lookups, with a random value",
			stored:   "v: 0",
			template: `v: {{ randInt 0 2 }}{{ if ` + found + ` }}{{ fail "forbidden" }}{{ end }}`,
			want:     true,
		},
		{name: "does not render", stored: "size: 1", template: `{{ fail "broken" }}`, wantErr: "broken"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			got, err := compareOutput(t, Desired{}, cmp.Or(test.description, "Install complete"), test.stored, test.template)
			if got != test.want {
				t.Errorf("got %t, %v, want %t", got, err, test.want)
			}
			checkError(t, err, test.wantErr)
		})
	}
}

type postRenderFunc func(*bytes.Buffer) (*bytes.Buffer, error)

func (f postRenderFunc) Run(manifest *bytes.Buffer) (*bytes.Buffer, error) { return f(manifest) }

func TestOutputComparisonRendersTwiceForRandomValues(t *testing.T) {
	runs := 0
	counter := postRenderFunc(func(manifest *bytes.Buffer) (*bytes.Buffer, error) {
		runs++
		return manifest, nil
	})
	equal, err := compareOutput(t, Desired{PostRenderer: counter}, "Install complete", "v: 1", "v: {{ randInt 0 2 }}")
	if !equal || err != nil || runs != 2 {
		t.Errorf("got %t, %v after %d renderings", equal, err, runs)
	}
}

func TestOutputComparisonBrokenPostRenderer(t *testing.T) {
	runs := 0
	broken := postRenderFunc(func(*bytes.Buffer) (*bytes.Buffer, error) {
		runs++
		return nil, errors.New("exit status 1")
	})
	equal, err := compareOutput(t, Desired{PostRenderer: broken}, "Install complete", "v: 1", "v: 1")
	if equal || !errors.Is(err, errPostRender) || runs != 2 {
		t.Errorf("got %t, %v after %d renderings", equal, err, runs)
	}
}

func TestOutputComparisonIgnoresTheChartsKubeVersion(t *testing.T) {
	const manifest = "kind: ConfigMap\nmetadata: {name: app}\n"
	chart := chartOf(map[string]string{"templates/a.yaml": manifest})
	chart.Files[0].Data = []byte("{apiVersion: v2, name: app, version: 1.0.0, kubeVersion: '<1.31'}")
	job := render.Job{Chart: chart, KubeVersion: chartcommon.KubeVersion{Version: "v1.31.0", Major: "1", Minor: "31"}}
	last := &Release{Manifest: manifest, Info: &releasev1.Info{}}
	comparison := outputComparison{last: last, lookup: render.FindNothing, output: outputOf}
	_, err := comparison.render(t.Context(), job, render.FindNothing)
	checkError(t, err, "chart requires kubeVersion")
	if equal, err := comparison.equal(t.Context(), job); !equal || err != nil {
		t.Errorf("got %t, %v", equal, err)
	}
}
