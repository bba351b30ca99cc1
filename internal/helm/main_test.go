package helm

import (
	"os"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/action"
	chartcommon "helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/client-go/rest"

	"kubeplay/internal/helm/charts"
	"kubeplay/internal/helm/render"
)

// TestMain lets the test binary serve as the child process that renders charts.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == render.Subcommand {
		if err := render.Serve(os.Stdin, os.Stdout); err != nil {
			panic(err)
		}
		return
	}
	m.Run()
}

// chartOf returns a chart named app with the given files.
func chartOf(files map[string]string) *charts.Chart {
	chart := &charts.Chart{Files: []*chartcommon.File{{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: app, version: 1.0.0}")}}}
	for name, text := range files {
		chart.Files = append(chart.Files, &chartcommon.File{Name: name, Data: []byte(text)})
	}
	return chart
}

// checkError checks that err contains want, or is nil if want is empty.
func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func mustParse(t *testing.T, manifest string) []Object {
	t.Helper()
	objects, err := Objects(manifest)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

// historyOf returns the revisions of a release named web, one for each of the space-separated statuses.
func historyOf(statuses string) []*Release {
	var history []*Release
	for i, status := range strings.Fields(statuses) {
		history = append(history, &Release{
			Name:      "web",
			Namespace: "default",
			Version:   i + 1,
			Info:      &releasev1.Info{Status: common.Status(status)},
			Chart:     &chartv2.Chart{Metadata: &chartv2.Metadata{Name: "app"}},
		})
	}
	return history
}

// sessionWith returns a session that has the revisions in memory, and no cluster.
func sessionWith(t *testing.T, revisions ...*Release) *Session {
	t.Helper()
	config := action.NewConfiguration()
	config.Releases = storage.Init(driver.NewMemory())
	for _, revision := range revisions {
		if err := config.Releases.Create(revision); err != nil {
			t.Fatal(err)
		}
	}
	return &Session{config: config, namespace: "default", getter: &restClientGetter{config: &rest.Config{}}}
}
