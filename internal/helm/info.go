package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/release/common"
	"helm.sh/helm/v4/pkg/storage/driver"

	"kubeplay/internal/base/decode"
	"kubeplay/internal/helm/render"
)

// States are the values by which `helm list` filters releases.
var States = []string{"all", "deployed", "failed", "pending", "superseded", "uninstalled", "uninstalling"}

// Find returns the revision that `helm list` shows for those states, or nil. No states mean deployed and failed.
func (s *Session) Find(name string, states []string) (*Release, error) {
	revisions, err := s.history(name)
	return listedRevision(revisions, states), err
}

// List is Find for every release, in the order of their namespaces and names.
func (s *Session) List(states []string) ([]*Release, error) {
	revisions, err := sortedRevisions(s.config.Releases.ListReleases())
	histories := map[string][]*Release{}
	for _, revision := range revisions {
		key := revision.Namespace + " " + revision.Name
		histories[key] = append(histories[key], revision)
	}
	var releases []*Release
	for _, key := range slices.Sorted(maps.Keys(histories)) {
		if found := listedRevision(histories[key], states); found != nil {
			releases = append(releases, found)
		}
	}
	return releases, err
}

// listedRevision returns the revision of one release that `helm list` shows for the states, or nil.
// history is sorted oldest first.
func listedRevision(history []*Release, states []string) *Release {
	if len(states) == 0 {
		states = []string{"deployed", "failed"}
	}
	// Helm looks only at the newest revision, except when it is asked for superseded ones alone.
	searchesHistory := slices.Equal(states, []string{"superseded"})
	for _, revision := range slices.Backward(history) {
		if slices.Contains(states, "all") || slices.Contains(states, stateOf(revision.Info.Status)) {
			return revision
		}
		if !searchesHistory {
			break
		}
	}
	return nil
}

// stateOf returns the one of States that covers a status.
func stateOf(status common.Status) string {
	if status.IsPending() {
		return "pending"
	}
	return status.String()
}

// history returns a release's revisions, oldest first.
func (s *Session) history(name string) ([]*Release, error) {
	return sortedRevisions(s.config.Releases.History(name))
}

// sortedRevisions converts the result of a storage query, and sorts it oldest first. "Not found" gives an empty list.
func sortedRevisions(stored []release.Releaser, err error) ([]*Release, error) {
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, err
	}
	revisions := make([]*Release, len(stored))
	for i := range stored {
		revisions[i], err = asRelease(stored[i])
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(revisions, func(a, b *Release) int { return cmp.Compare(a.Version, b.Version) })
	return revisions, nil
}

// Details returns the Summary, with the manifest, hooks and notes of `helm get`.
// With allValues, the values include the chart's defaults, even null ones.
func Details(ctx context.Context, r *Release, allValues bool) (map[string]any, error) {
	details := Summary(r)
	if allValues {
		values, err := render.Coalesce(r.Chart, r.Config)
		if err != nil {
			return nil, err
		}
		details["values"] = values
		details["release_values"] = values
	}
	for key, text := range map[string]string{"manifest": r.Manifest, "hooks": hookManifests(r)} {
		documents, err := decode.Documents(ctx, fmt.Sprintf("the %s of release %s", key, r.Name), []byte(text))
		if err != nil {
			return nil, err
		}
		details[key] = append([]any{}, documents...)
	}
	details["notes"] = ""
	if r.Info.Notes != "" {
		details["notes"] = "NOTES:\n" + r.Info.Notes + "\n"
	}
	return details, nil
}
