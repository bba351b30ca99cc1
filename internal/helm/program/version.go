package program

import (
	"runtime/debug"
	_ "unsafe" // For go:linkname.

	"helm.sh/helm/v4/pkg/chart/common"
)

// sdkVersion lacks its patch number until Helm's own build sets it by a linker flag, which a plain go build doesn't.
//
//go:linkname sdkVersion helm.sh/helm/v4/internal/version.version
var sdkVersion string

func init() {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return
	}
	for _, module := range build.Deps {
		if module.Path == "helm.sh/helm/v4" {
			sdkVersion, common.DefaultCapabilities.HelmVersion.Version = module.Version, module.Version
		}
	}
}
