package helm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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

// job returns the rendering for an install, or for an upgrade if last is not nil. It has no capabilities yet.
func (s *Session) job(wanted Desired, last *Release) (render.Job, error) {
	job := render.Job{
		Chart: wanted.Chart, Values: wanted.Values, SkipSchemaValidation: wanted.SkipSchemaValidation,
		Release: chartcommon.ReleaseOptions{Name: wanted.Name, Namespace: s.namespace, Revision: 1, IsInstall: true},
	}
	if last == nil {
		return job, nil
	}
	job.Release.Revision = last.Version + 1
	job.Release.IsInstall = false
	job.Release.IsUpgrade = true
	if wanted.ResetValues {
		return job, nil
	}
	current, err := s.current(last)
	switch {
	case err != nil:
	case wanted.ReuseValues:
		job.Values = render.Reuse(wanted.Values, current.Config)
		job.Defaults, err = render.Coalesce(current.Chart, current.Config)
	case wanted.ResetThenReuseValues && wanted.KeepNulls:
		job.Values = render.Overlay(wanted.Values, current.Config)
	case wanted.ResetThenReuseValues:
		job.Values = render.Reuse(wanted.Values, current.Config)
	case len(wanted.Values) == 0:
		job.Values = current.Config
	}
	return job, err
}

// current returns the revision from which Helm upgrades: the deployed one, or else the last.
func (s *Session) current(last *Release) (*Release, error) {
	if last.Info.Status == common.StatusDeployed {
		return last, nil
	}
	deployed, err := s.config.Releases.Deployed(last.Name)
	if errors.Is(err, driver.ErrNoDeployedReleases) {
		return last, nil
	} else if err != nil {
		return nil, err
	}
	return asRelease(deployed)
}

// withCapabilities returns the job with the cluster's version and APIs.
func (s *Session) withCapabilities(job render.Job) (render.Job, error) {
	version, err := s.access.discovery.ServerVersion()
	if err != nil {
		return job, fmt.Errorf("Kubernetes cluster unreachable: %w", err)
	}
	job.KubeVersion = chartcommon.KubeVersion{Version: version.GitVersion, Major: version.Major, Minor: version.Minor}
	job.APIVersions, err = action.GetVersionSet(s.access.discovery)
	return job, err
}

func (s *Session) lookup() render.Lookup { return engine.NewLookupFunction(s.access.config) }

// renderRelease returns a revision that holds only the job's manifest, after the post-renderer, with its hooks and notes.
func (w Desired) renderRelease(ctx context.Context, job render.Job, lookup render.Lookup) (*Release, error) {
	output, err := job.Run(ctx, lookup)
	if err != nil {
		return nil, err
	}
	manifest := bytes.NewBufferString(render.Manifest(output.Documents...))
	if w.PostRenderer != nil {
		manifest, err = w.PostRenderer.Run(manifest)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errPostRender, err)
		}
	}
	return &Release{Manifest: manifest.String(), Hooks: output.Hooks, Info: &releasev1.Info{Notes: output.Notes}}, nil
}

// nextRevision renders the revision that a plan leads to, as it will be once it is deployed.
func (s *Session) nextRevision(ctx context.Context, plan Plan, wanted Desired) (*Release, error) {
	job, err := s.withCapabilities(plan.job)
	if err != nil {
		return nil, err
	}
	next, err := wanted.renderRelease(ctx, job, s.lookup())
	if err != nil {
		return nil, err
	}
	if err := s.inspect(next, job.Values); err != nil {
		return nil, err
	}
	next.Name = wanted.Name
	next.Namespace = s.namespace
	next.Version = job.Release.Revision
	next.Chart = plan.chart
	next.Config = job.Values
	next.Info.Status = common.StatusDeployed
	next.Info.LastDeployed = time.Now()
	next.Labels = map[string]string{sourceLabel: sourceOf(plan.chart, wanted).label(next)}
	return next, nil
}

// inspect shows a revision's objects to the task, and rejects the revision if SOPS ciphertext went into it.
func (s *Session) inspect(next *Release, values map[string]any) error {
	objects, _ := Objects(outputOf(next)) // Building them reports a manifest that cannot be read.
	for _, object := range objects {
		s.sending(object)
		if err := sops.CheckObject(object); err != nil {
			return fmt.Errorf("%s: %w", apply.Title(object), err)
		}
	}
	// A template may hash or test a value, which leaves no trace of it. Only a chart that passes ciphertext on has a use for it.
	if !sops.HasCiphertext(outputOf(next)) {
		if err := sops.Check(values); err != nil {
			return fmt.Errorf("values: %w", err)
		}
	}
	return nil
}

func hookManifests(r *Release) string { return render.Manifest(render.HookDocuments(r.Hooks)...) }
