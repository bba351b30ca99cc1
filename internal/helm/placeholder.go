package helm

import (
	"bytes"
	"io"

	chartcommon "helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/storage/driver"
)

// placeholder is the whole output of the placeholder chart.
//
// The SDK installs only what it renders itself, which it does in this process, and with Helm 4's handling of nulls,
// order and post-renderers. So kubeplay renders the real chart, and gives the SDK a chart that renders to this comment.
// The real revision is swapped in at the two points where the SDK passes it on: manifestOverride when its objects
// are built, and revisionOverride when it is stored.
const placeholder = "# kubeplay renders this chart."

// placeholderChart sets the session up so that the SDK's next install or upgrade deploys next, and returns the chart
// to pass to it. beforeStore runs once the SDK has validated the objects, and before it stores anything.
func (s *Session) placeholderChart(next *Release, beforeStore func() error) *chartv2.Chart {
	stub := &chartv2.Chart{
		Metadata:  &chartv2.Metadata{APIVersion: chartv2.APIVersionV2, Name: next.Chart.Name()},
		Templates: []*chartcommon.File{{Name: "templates/placeholder", Data: []byte(placeholder)}},
	}
	// With capabilities set, the SDK skips a discovery that the placeholder does not need.
	s.config.Capabilities = chartcommon.DefaultCapabilities
	s.config.KubeClient = manifestOverride{kubeClient: s.kube, manifest: next.Manifest}
	s.config.Releases.Driver = revisionOverride{Driver: s.config.Releases.Driver, stub: stub, next: next, beforeStore: beforeStore}
	return stub
}

// manifestOverride is a kubeClient that builds the real manifest in place of the placeholder.
type manifestOverride struct {
	*kubeClient

	manifest string
}

// Build builds the real manifest if it is given the placeholder. Any other, such as a hook's, is built as it is.
func (o manifestOverride) Build(manifest io.Reader, validate bool) (kube.ResourceList, error) {
	text, err := io.ReadAll(manifest)
	if err != nil {
		return nil, err
	}
	if bytes.HasSuffix(text, []byte("/templates/placeholder\n"+placeholder+"\n")) {
		text = []byte(o.manifest)
	}
	return o.kubeClient.Build(bytes.NewReader(text), validate)
}

// revisionOverride is a storage driver that stores the real revision in place of the placeholder chart's.
type revisionOverride struct {
	driver.Driver

	stub        *chartv2.Chart
	next        *Release
	beforeStore func() error
}

// Create stores a revision. It fills in the placeholder's record in place, since the SDK then runs the hooks from it.
func (o revisionOverride) Create(key string, record release.Releaser) error {
	if r, ok := record.(*Release); ok && r.Chart == o.stub {
		r.Chart = o.next.Chart
		r.Config = o.next.Config
		r.Manifest = o.next.Manifest
		r.Hooks = o.next.Hooks
		r.Info.Notes = o.next.Info.Notes
		if err := o.beforeStore(); err != nil {
			return err
		}
	}
	return o.Driver.Create(key, record)
}
