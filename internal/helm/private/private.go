// Package private is all that reaches into the unexported parts of Helm's SDK. Its test fails when Helm moves them.
package private

import (
	"reflect"
	"runtime/debug"
	_ "unsafe" // For go:linkname.

	"helm.sh/helm/v4/pkg/chart/common"
)

// sdkVersion lacks its patch number until Helm's own build sets it by a linker flag, which a plain go build doesn't.
//
//go:linkname sdkVersion helm.sh/helm/v4/internal/version.version
var sdkVersion string

func init() {
	if build, ok := debug.ReadBuildInfo(); ok {
		setVersion(build)
	}
}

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
