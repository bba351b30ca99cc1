package kubeplay

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"runtime/debug"

	"kubeplay/internal/base/child"
)

// BuildIDFile is the file in an installed collection that holds the build ID of its binary.
const BuildIDFile = "BUILD_ID"

// idLength is the number of hex digits in a build ID, and in a commit as it is shown.
const idLength = 12

// The linker sets these. plugins/plugin_utils/build_id.py computes sourceID.
var sourceID, commit string

// BuildID tells builds of one version apart. It is a digest of the source, so the binaries of all platforms share it.
// A plain `go build` has no such digest, and gets an ID that only copies of its own file have.
var BuildID = findBuildID()

// Build is the version with the build ID. A collection uses only a binary of its own Build.
var Build = NameBuild(Version, BuildID)

// NameBuild returns a version and a build ID as one text, in the form that the collection compares.
func NameBuild(version, id string) string { return version + " build " + id }

// findBuildID returns the digest of the source if there is one, and otherwise one of the binary.
func findBuildID() string {
	if sourceID != "" {
		return sourceID
	}
	// Go's linker puts a hash of the whole file within this many bytes of its start.
	const headLength = 64 << 10
	path, _ := child.Self()
	binary, err := os.Open(path)
	if err != nil {
		return "unknown"
	}
	defer func() { _ = binary.Close() }()
	digest := sha256.New()
	_, _ = io.CopyN(digest, binary, headLength)
	return hex.EncodeToString(digest.Sum(nil))[:idLength]
}

// Commit returns the git commit that the binary was built from, with "-modified" if there were further changes.
// It returns "unknown" if the source was not a git checkout.
func Commit() string {
	if commit != "" {
		return commit
	}
	info, _ := debug.ReadBuildInfo()
	return commitIn(info)
}

// commitIn returns the commit that Go has recorded by itself, as Commit does. info may be nil.
func commitIn(info *debug.BuildInfo) string {
	settings := map[string]string{}
	if info != nil {
		for _, setting := range info.Settings {
			settings[setting.Key] = setting.Value
		}
	}
	revision := settings["vcs.revision"]
	switch {
	case len(revision) < idLength:
		return "unknown"
	case settings["vcs.modified"] == "true":
		return revision[:idLength] + "-modified"
	}
	return revision[:idLength]
}
