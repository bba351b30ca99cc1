package helm

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"text/template"
	"time"

	chartcommon "helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
)

// isDeployedAs reports whether the last revision has the wanted chart, values and output.
func (s *Session) isDeployedAs(ctx context.Context, last *Release, wanted Wanted) (bool, error) {
	chart, values, err := wanted.prepare(last)
	if err != nil {
		return false, err
	}
	// reuse_values overwrites the chart's own values with the last revision's.
	keepsOwnValues := wanted.ResetValues || !wanted.ReuseValues
	if !sameJSON(values, copyValues(last.Config)) || !sameJSON(contentOf(chart, keepsOwnValues), contentOf(last.Chart, keepsOwnValues)) {
		return false, nil
	}

	// A release stores neither its subcharts nor its post-renderer, so only their output can tell.
	same, err := s.rendersAs(ctx, last, chart, values, wanted)
	if same || err != nil || last.ApplyMethod == string(releasev1.ApplyMethodServerSideApply) {
		return same, err
	}
	// Helm 3, which never applied on the server, may have made this output from the same input.
	wanted.likeHelm3 = true
	same, err = s.rendersAs(ctx, last, chart, values, wanted)
	return same && err == nil, nil
}

func (s *Session) rendersAs(ctx context.Context, last *Release, chart *chartv2.Chart, values map[string]any, wanted Wanted) (bool, error) {
	// A rollback holds the output of an older revision, which may have been the install.
	upgraded := strings.HasPrefix(last.Info.Description, "Upgrade")
	options := chartcommon.ReleaseOptions{Name: last.Name, Namespace: last.Namespace, Revision: last.Version, IsInstall: !upgraded, IsUpgrade: upgraded}
	stored, err := Objects(last.Manifest + "\n" + hookManifests(last))
	if err != nil {
		return false, err
	}
	first, err := s.renderObjects(ctx, chart, values, wanted, options, nil)
	if err != nil {
		return false, nil //nolint:nilerr // As an upgrade it may render; if not, the upgrade says why.
	}
	if sameOutput(stored, first, first) {
		return true, nil
	}
	// What differs between two renderings of the same input is no change of the user's.
	options.Revision, options.IsInstall, options.IsUpgrade = last.Version+1, false, true
	second, err := s.renderObjects(ctx, chart, values, wanted, options, otherChance)
	if err != nil {
		return false, err
	}
	return sameOutput(stored, first, second), nil
}

// otherChance replaces the functions that could give the same twice in a row, and something else another day.
var otherChance = template.FuncMap{
	"now": func() time.Time { return time.Now().AddDate(1, 1, 1).Add(time.Hour + time.Minute + time.Second) },
	// The real one never returns its upper bound.
	"randInt": func(_, high int) int { return high },
}

func (s *Session) renderObjects(ctx context.Context, chart *chartv2.Chart, values map[string]any, wanted Wanted,
	options chartcommon.ReleaseOptions, functions template.FuncMap,
) ([]Object, error) {
	manifest, hooks, err := s.render(ctx, chart, values, wanted, options, functions)
	if err != nil {
		return nil, err
	}
	return Objects(manifest + "\n" + hooks)
}

// contentOf leaves out the times in a chart, which a fresh checkout or download changes.
func contentOf(chart *chartv2.Chart, withValues bool) map[string]any {
	files := map[string][]byte{}
	for _, list := range [][]*chartcommon.File{chart.Templates, chart.Files} {
		for _, file := range list {
			files[file.Name] = append([]byte{}, file.Data...)
		}
	}
	content := map[string]any{"metadata": chart.Metadata, "files": files, "schema": string(chart.Schema)}
	if chart.Lock != nil {
		content["lock"] = chart.Lock.Digest
	}
	if withValues {
		content["values"] = copyValues(chart.Values)
	}
	return content
}

// sameJSON compares values as they are after being stored, where all numbers are of one type.
func sameJSON(a, b any) bool {
	var decoded [2]any
	for i, value := range []any{a, b} {
		data, err := json.Marshal(value)
		if err != nil || json.Unmarshal(data, &decoded[i]) != nil {
			return false
		}
	}
	return reflect.DeepEqual(decoded[0], decoded[1])
}
