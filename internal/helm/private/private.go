// Package private holds all the code that uses unexported parts of Helm's SDK. Its tests fail when Helm moves them.
package private

import (
	"reflect"
	"runtime/debug"
	_ "unsafe" // For go:linkname.

	"helm.sh/helm/v4/pkg/chart/common"
)

// sdkVersion is the version that Helm reports. It has no patch number unless a linker flag sets it, as Helm's own build does.
//
//go:linkname sdkVersion helm.sh/helm/v4/internal/version.version
var sdkVersion string

func init() {
	if build, ok := debug.ReadBuildInfo(); ok {
		setVersion(build)
	}
}

// setVersion makes Helm report the version of its module in this build.
func setVersion(build *debug.BuildInfo) {
	for _, module := range build.Deps {
		if module.Path == "helm.sh/helm/v4" {
			sdkVersion = module.Version
			common.DefaultCapabilities.HelmVersion.Version = module.Version
		}
	}
}

// GetterTLS reads the TLS settings in a getter's options, which Helm ignores once it is given a transport (pkg/getter/httpgetter.go).
func GetterTLS[Option ~func(*Settings), Settings any](options []Option) (caFile, certFile, keyFile string, insecure bool) {
	var settings Settings
	for _, set := range options {
		set(&settings)
	}
	field := reflect.ValueOf(settings).FieldByName
	return field("caFile").String(), field("certFile").String(), field("keyFile").String(), field("insecureSkipVerifyTLS").Bool()
}
