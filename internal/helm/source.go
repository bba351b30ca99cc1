package helm

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"strings"

	chartcommon "helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
)

// sourceLabel is the label in which kubeplay records the input that Helm does not store with a revision.
// Its value is "v1.OUTPUT.SOURCE", where OUTPUT is the digest of the manifest and hooks, and SOURCE is a source.
// The helm command copies labels to the revisions that it makes. OUTPUT then no longer fits, which exposes the copy.
const sourceLabel = "kubeplay/source"

// source is the digest of a chart's enabled subcharts, and of whether it has a post-renderer.
type source string

func sourceOf(chart *chartv2.Chart, desired Desired) source {
	return source(digest([]any{subchartsOf(chart), desired.PostRenderer != nil}))
}

// label returns the value of sourceLabel for a revision made from this source.
func (s source) label(r *Release) string { return labelPrefix(r) + string(s) }

// recordedSource returns the source in a revision's label. It reports false for a revision that another tool made.
func recordedSource(r *Release) (source, bool) {
	recorded, ok := strings.CutPrefix(r.Labels[sourceLabel], labelPrefix(r))
	return source(recorded), ok
}

func labelPrefix(r *Release) string { return "v1." + digest(r.Manifest+hookManifests(r)) + "." }

// digest returns a hash of the value's JSON. It is short enough for two to fit in a label's value.
func digest(value any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) // Helm stores all of it as JSON.
	return hex.EncodeToString(hash.Sum(nil)[:14])
}

// subchartsOf returns the files of each subchart, recursively. It uses the raw files, so that the digest does not
// depend on how a version of the SDK parses them.
func subchartsOf(chart *chartv2.Chart) map[string]any {
	subcharts := map[string]any{}
	for _, subchart := range chart.Dependencies() {
		files := filesOf(subchart.Raw)
		// Nested subcharts are covered by the recursion. Their archives and lock files change whenever they are packed again.
		maps.DeleteFunc(files, func(name string, _ []byte) bool {
			return strings.HasPrefix(name, "charts/") || strings.HasSuffix(name, ".lock")
		})
		subcharts[subchart.Name()] = []any{files, subchartsOf(subchart)}
	}
	return subcharts
}

// filesOf returns the contents of files by name. It leaves out their times, which a fresh checkout or download changes.
func filesOf(files []*chartcommon.File) map[string][]byte {
	byName := map[string][]byte{}
	for _, file := range files {
		byName[file.Name] = append([]byte{}, file.Data...)
	}
	return byName
}
