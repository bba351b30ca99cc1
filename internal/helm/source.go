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

// sourceLabel is the label on a revision that stands for what Helm does not store of its input. Its value is
// "v1.OUTPUT.SOURCE", with the digest of the revision's output and that of its source. The helm program copies labels
// to the revisions that it makes, and OUTPUT tells such a copy from a label that still holds.
const sourceLabel = "kubeplay/source"

// source is the digest of a chart's enabled subcharts, and of whether it has a post-renderer.
type source string

func sourceOf(chart *chartv2.Chart, wanted Desired) source {
	return source(digest([]any{subchartsOf(chart), wanted.PostRenderer != nil}))
}

func (s source) label(r *Release) string { return labelPrefix(r) + string(s) }

// recordedSource reports false for a revision that another program made.
func recordedSource(r *Release) (source, bool) {
	recorded, holds := strings.CutPrefix(r.Labels[sourceLabel], labelPrefix(r))
	return source(recorded), holds
}

func labelPrefix(r *Release) string { return "v1." + digest(r.Manifest+hookManifests(r)) + "." }

// digest is short enough for two to fit in a label's value.
func digest(value any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) // Helm stores all of it as JSON.
	return hex.EncodeToString(hash.Sum(nil)[:14])
}

// subchartsOf goes by the files alone, so that the digest does not depend on how a version of the SDK parses them.
func subchartsOf(chart *chartv2.Chart) map[string]any {
	subcharts := map[string]any{}
	for _, subchart := range chart.Dependencies() {
		files := filesOf(subchart.Raw)
		// Subcharts count by their content, since packing one again gives another archive.
		maps.DeleteFunc(files, func(name string, _ []byte) bool {
			return strings.HasPrefix(name, "charts/") || strings.HasSuffix(name, ".lock")
		})
		subcharts[subchart.Name()] = []any{files, subchartsOf(subchart)}
	}
	return subcharts
}

// filesOf leaves out the files' times, which a fresh checkout or download changes.
func filesOf(files []*chartcommon.File) map[string][]byte {
	byName := map[string][]byte{}
	for _, file := range files {
		byName[file.Name] = append([]byte{}, file.Data...)
	}
	return byName
}
