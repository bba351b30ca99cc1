package helm

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/release/common"
	"helm.sh/helm/v4/pkg/storage/driver"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/resource"

	"kubeplay/internal/apply"
)

// InstalledManifest returns the objects that an uninstall must remove: those of the last revision, and those that
// failed upgrades have left over from earlier ones. Helm goes by the last revision alone (helm/helm#31543).
func (s *Session) InstalledManifest(last *Release) (string, error) {
	history, err := s.history(last.Name)
	if err != nil {
		return "", err
	}
	last, err = s.deletable(last)
	if err != nil {
		return "", err
	}
	earlier := notCleanedUp(history)
	if len(earlier) == 0 {
		return last.Manifest, nil
	}
	known, _, err := s.build(last)
	if err != nil {
		return "", err
	}
	documents := []string{last.Manifest}
	for _, revision := range slices.Backward(earlier) {
		revision, err := s.deletable(revision)
		if err != nil {
			return "", err
		}
		objects, _, err := s.build(revision)
		if err != nil {
			return "", err
		}
		for _, info := range objects.Difference(known) {
			document, err := leftover(info)
			if err != nil {
				return "", err
			}
			if document != "" {
				documents = append(documents, document)
			}
		}
		known = append(known, objects...)
	}
	return strings.Join(documents, "\n---\n"), nil
}

// notCleanedUp returns the revisions before the last one whose objects may still exist, oldest first: each that failed,
// and the one that was deployed, if no upgrade has succeeded since. An upgrade deletes only what the deployed revision had.
func notCleanedUp(history []*Release) (revisions []*Release) {
	if len(history) == 0 {
		return nil
	}
	succeeded := history[len(history)-1].Info.Status == common.StatusDeployed
	earlier := history[:len(history)-1]
	for i, revision := range slices.Backward(earlier) {
		status := revision.Info.Status
		if status == common.StatusUninstalled {
			break
		}
		// A rollback that fails marks the revision that it started from as superseded.
		isDeployed := func(r *Release) bool { return r.Info.Status == common.StatusDeployed }
		if status != common.StatusSuperseded || !succeeded {
			revisions = slices.Insert(revisions, 0, revision)
		}
		if status == common.StatusDeployed || status == common.StatusSuperseded && !slices.ContainsFunc(earlier[:i], isDeployed) {
			succeeded = true
		}
	}
	return revisions
}

// leftover returns an earlier revision's object as a document, or "" if an upgrade would not have deleted it:
// it is gone, belongs to another release by now, or is annotated to be kept.
func leftover(info *resource.Info) (string, error) {
	if info.Name == "" {
		return "", nil
	}
	found, err := helperFor(info).Get(info.Namespace, info.Name)
	if apierrors.IsNotFound(err) {
		return "", nil
	} else if err != nil {
		return "", apply.Failure("retrieve requested", apply.Title(objectOf(info)), err, "")
	}
	live := as[Object](found)
	if ownerOf(live) != ownerOf(objectOf(info)) || live.GetAnnotations()[kube.ResourcePolicyAnno] == kube.KeepPolicy {
		return "", nil
	}
	document, err := json.Marshal(info.Object)
	return string(document), err
}

// Uninstall removes the release of which last is the newest revision, with the objects of InstalledManifest.
// It returns Helm's note of the objects that it kept.
func (s *Session) Uninstall(last *Release, manifest string, how Options, keepHistory bool) (kept string, err error) {
	s.kube.method = method{serverSide: isServerSide(last)}
	storage := s.config.Releases.Driver
	s.config.Releases.Driver = uninstallOverride{Driver: storage, last: last, manifest: manifest, skipped: s.skipped}
	defer func() { s.config.Releases.Driver = storage }()

	uninstall := action.NewUninstall(s.config)
	uninstall.KeepHistory = keepHistory
	uninstall.DisableHooks = how.DisableHooks
	uninstall.DeletionPropagation = "background"
	uninstall.WaitStrategy = how.waitStrategy()
	uninstall.Timeout = how.Timeout
	response, err := uninstall.Run(last.Name)
	if skipped := s.skipped.err(); skipped != nil {
		return "", skipped
	}
	if response != nil {
		kept = response.Info
	} else if err != nil && s.kube.deleteFailure != nil { // The SDK only logs why.
		err = fmt.Errorf("%w: %w", err, s.kube.deleteFailure)
	}
	return kept, err
}

// uninstallOverride shows the SDK the last revision with another manifest, and stores that revision with its own.
// It also keeps the release on record if the SDK has skipped an object, so that the next run tries again.
type uninstallOverride struct {
	driver.Driver
	last     *Release
	manifest string
	skipped  *skippedDeletes
}

func (u uninstallOverride) Query(labels map[string]string) ([]release.Releaser, error) {
	records, err := u.Driver.Query(labels)
	for i, record := range records {
		records[i] = u.withManifest(record, u.manifest)
	}
	return records, err
}

func (u uninstallOverride) Update(key string, record release.Releaser) error {
	if err := u.skipped.err(); err != nil {
		return err
	}
	return u.Driver.Update(key, u.withManifest(record, u.last.Manifest))
}

func (u uninstallOverride) Delete(key string) (release.Releaser, error) {
	if err := u.skipped.err(); err != nil {
		return nil, err
	}
	return u.Driver.Delete(key)
}

func (u uninstallOverride) withManifest(record release.Releaser, manifest string) release.Releaser {
	revision, isRelease := record.(*Release)
	if !isRelease || revision.Version != u.last.Version {
		return record
	}
	changed := *revision
	changed.Manifest = manifest
	return &changed
}
