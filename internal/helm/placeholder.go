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

// The SDK installs only what it renders itself: in this process, and with Helm 4's nulls, order and post-rendering.
// So it is given a chart that renders to a placeholder, and the real revision takes that one's place in the two calls
// through which it leaves the SDK: where its objects are built, and where it is stored.
const placeholder = "# kubeplay renders this chart."

// placeholderChart returns the chart for which the SDK's next install or upgrade deploys the given revision.
// prepare runs once the SDK has found no fault with the revision's objects, and before it stores anything.
func (s *Session) placeholderChart(next *Release, prepare func() error) *chartv2.Chart {
	stub := &chartv2.Chart{
		Metadata:  &chartv2.Metadata{APIVersion: chartv2.APIVersionV2, Name: next.Chart.Name()},
		Templates: []*chartcommon.File{{Name: "templates/placeholder", Data: []byte(placeholder)}},
	}
	s.config.Capabilities = chartcommon.DefaultCapabilities // They spare the SDK a discovery that the stand-in has no use for.
	s.config.KubeClient = manifestOverride{kubeClient: s.kube, manifest: next.Manifest}
	s.config.Releases.Driver = revisionOverride{Driver: s.config.Releases.Driver, stub: stub, next: next, prepare: prepare}
	return stub
}

type manifestOverride struct {
	*kubeClient

	manifest string
}

func (h manifestOverride) Build(manifest io.Reader, validate bool) (kube.ResourceList, error) {
	text, err := io.ReadAll(manifest)
	if err != nil {
		return nil, err
	}
	if bytes.HasSuffix(text, []byte("/templates/placeholder\n"+placeholder+"\n")) {
		text = []byte(h.manifest)
	}
	return h.kubeClient.Build(bytes.NewReader(text), validate)
}

type revisionOverride struct {
	driver.Driver

	stub    *chartv2.Chart
	next    *Release
	prepare func() error
}

// Create alters the SDK's own record, from which it then runs the hooks.
func (h revisionOverride) Create(key string, record release.Releaser) error {
	if r, ok := record.(*Release); ok && r.Chart == h.stub {
		r.Chart = h.next.Chart
		r.Config = h.next.Config
		r.Manifest = h.next.Manifest
		r.Hooks = h.next.Hooks
		r.Info.Notes = h.next.Info.Notes
		if err := h.prepare(); err != nil {
			return err
		}
	}
	return h.Driver.Create(key, record)
}
