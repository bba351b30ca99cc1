package helm

import (
	"context"
	"path"
	"slices"
	"strings"

	chartcommon "helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm/render"
)

// isDeployedAs reports whether the last revision was made from the wanted chart and values. What left no record, a
// post-renderer or the subcharts of a revision that another program made, is judged by its output.
func (s *Session) isDeployedAs(ctx context.Context, plan Plan, wanted Desired) bool {
	last := plan.Last
	values := plan.job.Values
	reuses := !wanted.ResetValues && (wanted.ReuseValues || wanted.ResetThenReuseValues)
	if reuses {
		// A reused null comes and goes with each of Helm's upgrades, and that is no change.
		values = render.Overlay(wanted.Values, last.Config)
	}
	// reuse_values overwrites the chart's own values with the last revision's.
	withDefaults := plan.job.Defaults == nil
	if !sameValues(values, last.Config) || !nested.SameJSON(contentOf(plan.chart, withDefaults), contentOf(last.Chart, withDefaults)) {
		return false
	}
	recorded, isRecorded := recordedSource(last)
	switch {
	case isRecorded && recorded != sourceOf(plan.chart, wanted):
		return false
	case wanted.PostRenderer != nil:
		return s.rendersAs(ctx, plan, wanted, outputOf)
	case !isRecorded && (len(plan.chart.Dependencies()) > 0 || subchartOutputOf(last) != ""):
		return s.rendersAs(ctx, plan, wanted, subchartOutputOf)
	}
	return true
}

func outputOf(r *Release) string { return r.Manifest + "\n" + hookManifests(r) }

// subchartOutputOf goes by Helm's "# Source:" lines, each of which may be followed by several documents.
func subchartOutputOf(r *Release) string {
	const heading = "---\n# Source: "
	var output strings.Builder
	for section := range strings.SplitSeq(outputOf(r), heading) {
		if _, inChart, _ := strings.Cut(section, "/"); strings.HasPrefix(inChart, "charts/") {
			output.WriteString(heading + section)
		}
	}
	return output.String()
}

// trial is a rendering of the last revision's input, under circumstances in which it might have been made.
type trial struct {
	job    render.Job
	lookup render.Lookup
	// needed says that without this trial, a change cannot be told from the release's own doing.
	needed bool
}

func (s *Session) trials(job render.Job, last *Release) []trial {
	job.Values = last.Config
	install := job
	upgrade := job
	install.Release.Revision = 1
	install.Release.IsInstall = true
	install.Release.IsUpgrade = false
	// A rollback holds the output of an older revision, which may have been the install.
	asMade := install
	if strings.HasPrefix(last.Info.Description, "Upgrade") {
		asMade = upgrade
		asMade.Release.Revision = last.Version
	}
	install.VaryRandomness = true
	upgrade.VaryRandomness = true
	helm4 := asMade
	builtIn := asMade
	helm4.Helm4Nulls = true
	builtIn.APIVersions = slices.DeleteFunc(slices.Clone(job.APIVersions), func(api string) bool {
		return !chartcommon.DefaultVersionSet.Has(api) && !chartcommon.DefaultVersionSet.Has(path.Dir(api))
	})
	live := s.lookup()
	return []trial{{job: asMade, lookup: live}, {install, render.FindNothing, true}, {job: upgrade, lookup: live}, {job: helm4, lookup: live}, {job: builtIn, lookup: live}}
}

// rendersAs reports false only if the stored output differs in a place where all trials agree. It never fails a task.
func (s *Session) rendersAs(ctx context.Context, plan Plan, wanted Desired, part func(*Release) string) bool {
	same, err := s.compareTrials(ctx, plan, wanted, part)
	if err != nil {
		notice.Warn(ctx, "%s has the same chart and values, and is left as it is. An edit to a subchart or a post-renderer would be missed, "+
			"since a trial rendering failed: %s", wanted.Name, err)
	}
	return same || err != nil
}

func (s *Session) compareTrials(ctx context.Context, plan Plan, wanted Desired, part func(*Release) string) (same bool, err error) {
	stored, err := Objects(part(plan.Last))
	if err != nil {
		return false, err
	}
	job, err := s.withCapabilities(plan.job)
	if err != nil {
		return false, err
	}
	var renderings [][]Object
	var failure error
	for _, trial := range s.trials(job, plan.Last) {
		var objects []Object
		rendered, err := wanted.renderRelease(ctx, trial.job, trial.lookup)
		if err == nil {
			objects, err = Objects(part(rendered))
		}
		if err != nil && trial.needed {
			return false, err
		} else if err != nil {
			failure = err
		} else if renderings = append(renderings, objects); sameOutput(stored, renderings...) {
			return true, nil
		}
	}
	if len(renderings) < 2 { // One alone does not show what is chance.
		return false, failure
	}
	return false, ctx.Err()
}

// contentOf is what a release stores of a chart.
func contentOf(chart *chartv2.Chart, withValues bool) map[string]any {
	content := map[string]any{"metadata": chart.Metadata, "files": filesOf(slices.Concat(chart.Templates, chart.Files)), "schema": string(chart.Schema)}
	if chart.Lock != nil {
		content["lock"] = chart.Lock.Digest
	}
	if withValues && len(chart.Values) > 0 {
		content["values"] = chart.Values
	}
	return content
}

func sameValues(a, b map[string]any) bool { return len(a)+len(b) == 0 || nested.SameJSON(a, b) }
