package private

import (
	"runtime/debug"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	helmcmd "helm.sh/helm/v4/pkg/cmd"
	"helm.sh/helm/v4/pkg/getter"
)

func TestGetterTLS(t *testing.T) {
	options := []getter.Option{getter.WithTLSClientConfig("cert", "key", "ca"), getter.WithInsecureSkipVerifyTLS(true)}
	ca, cert, key, insecure := GetterTLS(options)
	if ca != "ca" || cert != "cert" || key != "key" || !insecure {
		t.Errorf("got %q, %q, %q and %v", ca, cert, key, insecure)
	}
}

func TestSetVersion(t *testing.T) {
	setVersion(&debug.BuildInfo{Deps: []*debug.Module{{Path: "helm.sh/helm/v4", Version: "v4.98.76"}}})
	var printed strings.Builder
	arguments := []string{"version", "--short"}
	root, err := helmcmd.NewRootCmd(&printed, arguments, helmcmd.SetupLogging)
	if err != nil {
		t.Fatal(err)
	}
	root.SetArgs(arguments)
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(printed.String(), "v4.98.76") || common.DefaultCapabilities.HelmVersion.Version != "v4.98.76" {
		t.Errorf("got %q and %+v", printed.String(), common.DefaultCapabilities.HelmVersion)
	}
}
