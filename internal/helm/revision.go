package helm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/action"
	chartcommon "helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/engine"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"

	"kubeplay/internal/apply"
	"kubeplay/internal/helm/render"
	"kubeplay/internal/manifest/sops"
)

// errPostRender marks a failure of the post-renderer, in Helm's words.
var errPostRender = errors.New("error while running post render on files")

// renderJob returns the rendering for an install, or for an upgrade if last is not nil. It has no capabilities yet.
// An upgrade combines the desired values with the stored ones as Helm 3's flags do.
func (s *Session) renderJob(desired Desired, last *Release) (render.Job, error) {
	job := render.Job{
		Chart:                desired.Chart,
		Values:               desired.Values,
		SkipSchemaValidation: desired.SkipSchemaValidation,
		Release:              chartcommon.ReleaseOptions{Name: desired.Name, Namespace: s.namespace, Revision: 1, IsInstall: true},
	}
	if last == nil {
		return job, nil
	}
	job.Release.Revision = last.Version + 1
	job.Release.IsInstall = false
	job.Release.IsUpgrade = true
	if desired.ResetValues {
		return job, nil
	}
	base, err := s.upgradeBase(last)
	if err != nil {
		return job, err
	}
	switch {
	case desired.ReuseValues:
		job.Values = render.Reuse(desired.Values, base.Config)
		job.Defaults, err = render.Coalesce(base.Chart, base.Config)
	case desired.ResetThenReuseValues && desired.KeepNulls:
		job.Values = render.Overlay(desired.Values, base.Config)
	case desired.ResetThenReuseValues:
		job.Values = render.Reuse(desired.Values, base.Config)
	case len(desired.Values) == 0:
		job.Values = base.Config
	}
	return job, err
}

// upgradeBase returns the revision from which Helm upgrades: the deployed one, or else the last.
func (s *Session) upgradeBase(last *Release) (*Release, error) {
	if last.Info.Status == common.StatusDeployed {
		return last, nil
	}
	deployed, err := s.config.Releases.Deployed(last.Name)
	if errors.Is(err, driver.ErrNoDeployedReleases) {
		return last, nil
	}
	if err != nil {
		return nil, err
	}
	return asRelease(deployed)
}

// withCapabilities returns the job with the cluster's version and APIs.
func (s *Session) withCapabilities(job render.Job) (render.Job, error) {
	version, err := s.getter.discovery.ServerVersion()
	if err != nil {
		return job, unreachableError(s.kube.cluster, err)
	}
	job.KubeVersion = chartcommon.KubeVersion{Version: version.GitVersion, Major: version.Major, Minor: version.Minor}
	job.APIVersions, err = action.GetVersionSet(s.getter.discovery)
	job.APIVersions = slices.Concat(job.APIVersions, s.previewedAPIs)
	return job, err
}

// lookup returns the template function that reads the live cluster.
func (s *Session) lookup() render.Lookup { return engine.NewLookupFunction(s.getter.config) }

// renderRelease returns a revision that holds only the job's manifest, after the post-renderer, with its hooks and notes.
func (d Desired) renderRelease(ctx context.Context, job render.Job, lookup render.Lookup) (*Release, error) {
	output, err := job.Run(ctx, lookup)
	if err != nil {
		return nil, err
	}
	manifest := bytes.NewBufferString(render.Manifest(output.Documents...))
	if d.PostRenderer != nil {
		manifest, err = d.PostRenderer.Run(manifest)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errPostRender, err)
		}
	}
	return &Release{Manifest: manifest.String(), Hooks: output.Hooks, Info: &releasev1.Info{Notes: output.Notes}}, nil
}

// nextRevision renders the chart for this cluster, and returns the release record that deploying the plan would give.
// The record has the status deployed already, but is not stored.
func (s *Session) nextRevision(ctx context.Context, plan Plan, desired Desired) (*Release, error) {
	job, err := s.withCapabilities(plan.job)
	if err != nil {
		return nil, err
	}
	next, err := desired.renderRelease(ctx, job, s.lookup())
	if err != nil {
		return nil, err
	}
	if err := s.checkRendered(next, job.Values); err != nil {
		return nil, err
	}
	next.Name = desired.Name
	next.Namespace = s.namespace
	next.Version = job.Release.Revision
	next.Chart = plan.chart
	next.Config = job.Values
	next.Info.Status = common.StatusDeployed
	next.Info.LastDeployed = time.Now()
	next.Labels = map[string]string{sourceLabel: sourceOf(plan.chart, desired).label(next)}
	return next, nil
}

// checkRendered passes a revision's objects to observe, and returns an error if SOPS ciphertext was used as plain text.
func (s *Session) checkRendered(next *Release, values map[string]any) error {
	objects, _ := Objects(outputOf(next)) // Building them reports a manifest that cannot be read.
	for _, object := range objects {
		s.observe(object)
		if err := sops.CheckObject(object); err != nil {
			return fmt.Errorf("%s: %w", apply.Title(object), err)
		}
	}
	// The values are checked too, since a template may hash or test one and so leave no ciphertext in the output.
	// If the output does hold ciphertext, it has passed the check above, and the chart means to pass it on.
	if !sops.HasCiphertext(outputOf(next)) {
		if err := sops.Check(values); err != nil {
			return fmt.Errorf("values: %w", err)
		}
	}
	return nil
}

// hookManifests returns a revision's hooks as one manifest.
func hookManifests(r *Release) string { return render.Manifest(render.HookDocuments(r.Hooks)...) }
