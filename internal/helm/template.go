package helm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	chartcommon "helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/cli"

	"kubeplay/internal/helm/charts"
	"kubeplay/internal/helm/render"
)

// Template holds the arguments of `helm template`.
type Template struct {
	Name, Namespace string
	Chart           *charts.Chart
	Values          map[string]any
	// KubeVersion replaces the cluster's or the built-in version, and APIVersions add to its APIs.
	KubeVersion string
	APIVersions []string

	IncludeCRDs, DisableHooks bool
	// ShowOnly holds patterns for the templates to print, relative to the chart.
	ShowOnly []string
	// OutputDir, if set, gets the documents as files.
	OutputDir string
}

// DefaultNamespace returns the namespace that the helm command would use: HELM_NAMESPACE, or the current context's.
func DefaultNamespace() string { return cli.New().Namespace() }

// Run renders the chart, and returns what Helm 3's `helm template` would print. With OutputDir it writes the manifests there.
// With a session, it renders for that cluster, and dry-runs the objects there.
func (t Template) Run(ctx context.Context, session *Session) (string, error) {
	job, err := t.job(session)
	if err != nil {
		return "", err
	}
	output, err := job.Run(ctx, render.FindNothing)
	if err != nil {
		return "", err
	}
	documents := output.Documents
	if t.IncludeCRDs || session != nil {
		chart, err := job.Load()
		if err != nil {
			return "", err
		}
		if session != nil {
			release := &Release{Name: t.Name, Namespace: t.Namespace, Chart: chart, Manifest: render.Manifest(documents...)}
			if err := session.validate(ctx, release); err != nil {
				return "", err
			}
		}
		if t.IncludeCRDs {
			documents = append(crdDocuments(chart), documents...)
		}
	}
	var hooks []render.Document
	if !t.DisableHooks {
		hooks = render.HookDocuments(output.Hooks)
	}
	if len(t.ShowOnly) > 0 {
		documents, err = t.selectShowOnly(slices.Concat(documents, hooks))
		if err != nil || t.OutputDir == "" {
			return render.Manifest(documents...), err
		}
		hooks = nil
	}
	if t.OutputDir != "" {
		return t.writeFiles(slices.Concat(documents, hooks))
	}
	return strings.TrimSpace(render.Manifest(documents...)) + "\n" + render.Manifest(hooks...), nil
}

// job returns the render job for a first install. It has the cluster's capabilities, or Helm's built-in ones if session is nil.
// t.APIVersions are added to them, and t.KubeVersion replaces their version.
func (t Template) job(session *Session) (job render.Job, err error) {
	if err := chartutil.ValidateReleaseName(t.Name); err != nil {
		return job, fmt.Errorf("release name %q: %w", t.Name, err)
	}
	job = render.Job{
		Chart:       t.Chart,
		Values:      t.Values,
		Release:     chartcommon.ReleaseOptions{Name: t.Name, Namespace: t.Namespace, Revision: 1, IsInstall: true},
		KubeVersion: chartcommon.DefaultCapabilities.KubeVersion,
		APIVersions: chartcommon.DefaultVersionSet,
	}
	if session != nil {
		job, err = session.withCapabilities(job)
		if err != nil {
			return job, err
		}
	}
	job.APIVersions = slices.Concat(job.APIVersions, t.APIVersions)
	if t.KubeVersion != "" {
		job.KubeVersion, err = render.ParseKubeVersion(t.KubeVersion)
		if err != nil {
			return job, fmt.Errorf("invalid kube version '%s': give one such as 1.31.0", t.KubeVersion)
		}
	}
	return job, nil
}

// validate dry-runs a revision's objects, whoever owns them now. A kind that is not served is an error.
func (s *Session) validate(ctx context.Context, r *Release) error {
	run := s.startPreview()
	run.overlay = nil // Nothing is going to be installed.
	run.takeOwnership = true
	unserved, err := run.apply(ctx, nil, r)
	defined := definedKinds(r.Manifest + "\n" + render.Manifest(crdDocuments(r.Chart)...))
	var failures []error
	for _, missing := range unserved {
		if !defined[missing.GroupKind] {
			failures = append(failures, missing)
		}
	}
	return joinErrors(append(failures, err))
}

// crdDocuments returns the files in the crds directories of the chart and its subcharts.
func crdDocuments(chart *chartv2.Chart) []render.Document {
	return mapped(chart.CRDObjects(), func(crd chartv2.CRD) render.Document {
		return render.Document{Source: crd.Filename, Text: string(crd.File.Data)}
	})
}

// selectShowOnly returns the documents that ShowOnly matches, in the order of its patterns. Each pattern must match one.
func (t Template) selectShowOnly(documents []render.Document) (shown []render.Document, err error) {
	for _, pattern := range t.ShowOnly {
		before := len(shown)
		for _, document := range documents {
			_, inChart, _ := strings.Cut(document.Source, "/")
			if matches, _ := filepath.Match(pattern, inChart); matches {
				shown = append(shown, render.Document{Source: document.Source, Text: strings.TrimSpace(document.Text)})
			}
		}
		if len(shown) == before {
			return nil, fmt.Errorf("could not find template %s in chart", pattern)
		}
	}
	return shown, nil
}

// writeFiles puts each template's documents into one file under OutputDir, and returns what Helm would print.
func (t Template) writeFiles(documents []render.Document) (string, error) {
	var report strings.Builder
	files := map[string][]render.Document{}
	for _, document := range documents {
		if !filepath.IsLocal(document.Source) {
			return "", fmt.Errorf("the template %s would be written outside output_dir", document.Source)
		}
		path := filepath.Join(t.OutputDir, document.Source)
		files[path] = append(files[path], document)
		fmt.Fprintln(&report, "wrote", path)
	}
	for path, documents := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return "", err
		}
		if err := os.WriteFile(path, []byte(render.Manifest(documents...)), 0o666); err != nil {
			return "", err
		}
	}
	return report.String() + "\n", nil
}
