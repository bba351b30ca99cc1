package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	chartcommon "helm.sh/helm/v4/pkg/chart/common"

	"kubeplay/internal/helm/render"
)

// outputComparison compares a revision's stored output with what the desired chart and post-renderer give now.
type outputComparison struct {
	desired Desired
	last    *Release
	// lookup reads the live cluster.
	lookup render.Lookup
	// output selects the part of a revision that is compared.
	output func(*Release) string
}

// equal reports whether the stored output is what job renders from the stored values, apart from what is volatile.
//
// It renders twice, and ignores what differs between the two renderings. The first repeats how the revision was made.
// The second is a first install whose lookups find nothing, with other random values and another time.
//
// A difference that remains is checked against otherConditions before it counts, since a needless upgrade can do
// harm: it deletes a Secret that the chart renders only while a lookup does not find it.
//
// A rendering that fails is left out. If the rest still differ from the stored output, and are too few to show what is
// volatile, equal cannot tell and returns an error.
func (c outputComparison) equal(ctx context.Context, job render.Job) (bool, error) {
	stored, err := Objects(c.output(c.last))
	if err != nil {
		return false, err
	}
	job.Values = c.last.Config
	job.SkipKubeVersionCheck = true // The cluster may have been upgraded past the chart's limit since.

	var renderings [][]Object
	// matches adds a rendering, and compares the stored output with all of them so far.
	matches := func(job render.Job, lookup render.Lookup) (bool, error) {
		objects, err := c.render(ctx, job, lookup)
		if err != nil {
			return false, err
		}
		renderings = append(renderings, objects)
		return equalIgnoringVolatile(stored, renderings...), nil
	}

	equal, firstErr := matches(withRandom(asOriginallyMade(job, c.last), render.LowerHalf), c.lookup)
	if equal {
		return true, nil
	}
	equal, secondErr := matches(withRandom(asInstall(job), render.UpperHalf), render.FindNothing)
	if equal {
		return true, nil
	}
	if errors.Is(firstErr, errPostRender) && errors.Is(secondErr, errPostRender) && ctx.Err() == nil {
		return false, firstErr // No other condition would fix the post-renderer, and each run of it may take minutes.
	}
	if firstErr != nil && secondErr == nil {
		// The lookups may be forbidden. A second rendering without them still shows the random values.
		if equal, _ := matches(withRandom(asInstall(job), render.LowerHalf), render.FindNothing); equal {
			return true, nil
		}
		renderings = renderings[:1] // It can explain a difference, but not confirm one.
	}
	for _, other := range otherConditions(job, c.last) {
		// A chart may reject such a condition, and then the revision was not made under it.
		if equal, _ := matches(other, c.lookup); equal {
			return true, nil
		}
	}

	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case secondErr != nil || len(renderings) < 2:
		return false, cmp.Or(firstErr, fmt.Errorf("a rendering as a first install, whose lookups find nothing, failed: %w", secondErr))
	}
	return false, nil
}

// render runs the job and the post-renderer, and returns the objects that are compared.
func (c outputComparison) render(ctx context.Context, job render.Job, lookup render.Lookup) ([]Object, error) {
	rendered, err := c.desired.renderRelease(ctx, job, lookup)
	if err != nil {
		return nil, err
	}
	return Objects(c.output(rendered))
}

// otherConditions returns a job for each condition under which the last revision may have been made, and which Helm
// does not record. The conditions cannot share one rendering: a chart may reject one of them and depend on another.
func otherConditions(nextUpgrade render.Job, last *Release) []render.Job {
	// A rollback, or a revision with a custom description, may hold the output of an upgrade.
	// This one also shows the random values of a chart that does not render without its lookups.
	upgrade := withRandom(nextUpgrade, render.UpperHalf)

	// Helm 4 may have made the revision.
	helm4 := asOriginallyMade(nextUpgrade, last)
	helm4.Helm4Nulls = true

	// The cluster may have gained its custom APIs since.
	builtInAPIs := asOriginallyMade(nextUpgrade, last)
	builtInAPIs.APIVersions = slices.DeleteFunc(slices.Clone(nextUpgrade.APIVersions), isCustomAPI)

	return []render.Job{upgrade, helm4, builtInAPIs}
}

// asOriginallyMade turns the job of the next upgrade into that of the last revision, as far as its description tells.
// Anything but an upgrade counts as an install, since a rollback holds the output of an older revision.
func asOriginallyMade(job render.Job, last *Release) render.Job {
	if !strings.HasPrefix(last.Info.Description, "Upgrade") {
		return asInstall(job)
	}
	job.Release.Revision = last.Version
	return job
}

func asInstall(job render.Job) render.Job {
	job.Release.Revision = 1
	job.Release.IsInstall = true
	job.Release.IsUpgrade = false
	return job
}

func withRandom(job render.Job, random render.Random) render.Job {
	job.Random = random
	return job
}

// isCustomAPI reports whether "group/version" or "group/version/Kind" is not built into Kubernetes.
func isCustomAPI(api string) bool {
	return !chartcommon.DefaultVersionSet.Has(api) && !chartcommon.DefaultVersionSet.Has(path.Dir(api))
}
