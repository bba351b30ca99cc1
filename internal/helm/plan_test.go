package helm

import (
	"testing"
	"time"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/helm/charts"
	"kubeplay/internal/helm/render"
)

func TestPlan(t *testing.T) {
	appWith := func(template, subchartTemplate string) *charts.Chart {
		return chartOf(map[string]string{
			"templates/a.yaml":           template,
			"charts/db/Chart.yaml":       "{apiVersion: v2, name: db, version: 1.0.0}",
			"charts/db/templates/a.yaml": subchartTemplate,
		})
	}
	deployed := Desired{Name: "web", Chart: appWith("a: 1", "b: 1"), Values: map[string]any{"size": 1}, ResetValues: true}
	deployed.Timeout = time.Minute
	for _, test := range []struct {
		name, statuses string
		age            time.Duration
		edit           func(*Desired)
		want           Action
		wantErr        string
	}{
		{name: "no revision", want: Install},
		{name: "uninstalled", statuses: "uninstalled", want: Install},
		{name: "unchanged", statuses: "superseded deployed", want: Keep},
		{name: "failed", statuses: "deployed failed", want: Upgrade},
		{name: "force", statuses: "deployed", edit: func(d *Desired) { d.Force = true }, want: Upgrade},
		{name: "other values", statuses: "deployed", edit: func(d *Desired) { d.Values = nil }, want: Upgrade},
		{name: "edited template", statuses: "deployed", edit: func(d *Desired) { d.Chart = appWith("a: 2", "b: 1") }, want: Upgrade},
		{name: "edited subchart", statuses: "deployed", edit: func(d *Desired) { d.Chart = appWith("a: 1", "b: 2") }, want: Upgrade},
		{name: "new post-renderer", statuses: "deployed", edit: func(d *Desired) { d.PostRenderer = postRenderFunc(nil) }, want: Upgrade},
		{name: "invalid name", edit: func(d *Desired) { d.Name = "Not_A_Name" }, wantErr: "is invalid"},
		{name: "pending", statuses: "pending-install", age: time.Hour, wantErr: "set recover_pending: true"},
		{name: "recently pending", statuses: "pending-install", edit: func(d *Desired) { d.RecoverPending = true }, wantErr: "timeout, 1m"},
		{name: "abandoned", statuses: "uninstalling", age: time.Hour, edit: func(d *Desired) { d.RecoverPending = true }, want: Upgrade},
	} {
		t.Run(test.name, func(t *testing.T) {
			chart, err := render.Job{Chart: deployed.Chart, Values: deployed.Values}.Load()
			checkError(t, err, "")
			history := historyOf(test.statuses)
			for _, revision := range history {
				revision.Chart = chart
				revision.Config = deployed.Values
				revision.Info.LastDeployed = time.Now().Add(-test.age)
				revision.Labels = map[string]string{sourceLabel: sourceOf(chart, deployed).label(revision)}
			}
			desired := deployed
			if test.edit != nil {
				test.edit(&desired)
			}
			plan, err := sessionWith(t, history...).Plan(t.Context(), desired)
			checkError(t, err, test.wantErr)
			if err == nil && plan.Action != test.want {
				t.Errorf("got the action %d, want %d", plan.Action, test.want)
			}
		})
	}
}

func TestRenderJobValues(t *testing.T) {
	type values = map[string]any
	given := values{"a": nil, "c": 3}
	for _, test := range []struct {
		name    string
		desired Desired
		want    values
	}{
		{"reset", Desired{ResetValues: true}, nil},
		{"none given", Desired{}, values{"a": 1, "b": 2}},
		{"some given", Desired{Values: given}, given},
		{"reuse", Desired{Values: given, ReuseValues: true}, values{"b": 2, "c": 3}},
		{"reset then reuse", Desired{Values: given, ResetThenReuseValues: true}, values{"b": 2, "c": 3}},
		{"keep nulls", Desired{Values: given, ResetThenReuseValues: true, KeepNulls: true}, values{"a": nil, "b": 2, "c": 3}},
	} {
		t.Run(test.name, func(t *testing.T) {
			// The stored values come from the deployed revision, not from the failed one after it.
			history := historyOf("deployed failed")
			history[0].Config = values{"a": 1, "b": 2}
			job, err := sessionWith(t, history...).renderJob(test.desired, history[1])
			if err != nil || !nested.SameJSON(job.Values, test.want) || job.Release.Revision != 3 {
				t.Errorf("got %v for revision %d, %v, want %v", job.Values, job.Release.Revision, err, test.want)
			}
		})
	}
}

func TestRecordedSourceIgnoresACopiedLabel(t *testing.T) {
	ours := &Release{Manifest: "a: 1"}
	ours.Labels = map[string]string{sourceLabel: source("digest").label(ours)}
	if got, ok := recordedSource(ours); !ok || got != "digest" {
		t.Errorf("got %q, %t", got, ok)
	}
	if _, ok := recordedSource(&Release{Manifest: "a: 2", Labels: ours.Labels}); ok {
		t.Error("a label counted for a revision with other output")
	}
}

func TestSubchartOutputOf(t *testing.T) {
	subchart := render.Document{Source: "app/charts/db/templates/a.yaml", Text: "a: 1\n---\nb: 2"}
	own := render.Document{Source: "app/templates/charts/a.yaml", Text: "c: 3"}
	if got := subchartOutputOf(&Release{Manifest: render.Manifest(subchart, own)}); got != render.Manifest(subchart) {
		t.Errorf("got %q", got)
	}
}
