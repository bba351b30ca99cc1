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
	last, err = s.withServedVersions(last)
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
		revision, err := s.withServedVersions(revision)
		if err != nil {
			return "", err
		}
		objects, _, err := s.build(revision)
		if err != nil {
			return "", err
		}
		for _, info := range objects.Difference(known) {
			document, err := leftoverDocument(info)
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
	isDeployed := func(r *Release) bool { return r.Info.Status == common.StatusDeployed }
	// laterSuccess says whether a revision after the one at hand was deployed.
	laterSuccess := isDeployed(history[len(history)-1])
	earlier := history[:len(history)-1]
	for i, revision := range slices.Backward(earlier) {
		status := revision.Info.Status
		if status == common.StatusUninstalled {
			break
		}
		if status != common.StatusSuperseded || !laterSuccess {
			revisions = slices.Insert(revisions, 0, revision)
		}
		// A rollback that fails marks the revision that it started from as superseded, even one that had failed.
		// An older revision is then still marked as deployed.
		wasDeployed := status == common.StatusSuperseded && !slices.ContainsFunc(earlier[:i], isDeployed)
		if isDeployed(revision) || wasDeployed {
			laterSuccess = true
		}
	}
	return revisions
}

// leftoverDocument returns an earlier revision's object as a document, or "" if an upgrade would not have deleted it:
// it is gone, belongs to another release by now, or is annotated to be kept.
func leftoverDocument(info *resource.Info) (string, error) {
	if info.Name == "" {
		return "", nil
	}
	found, err := helperFor(info).Get(info.Namespace, info.Name)
	if apierrors.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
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
func (s *Session) Uninstall(last *Release, manifest string, options Options, keepHistory bool) (kept string, err error) {
	s.kube.applyMethod = applyMethod{serverSide: isServerSide(last)}
	storage := s.config.Releases.Driver
	s.config.Releases.Driver = uninstallOverride{Driver: storage, last: last, manifest: manifest, skipped: s.skipped}
	defer func() { s.config.Releases.Driver = storage }()

	uninstall := action.NewUninstall(s.config)
	uninstall.KeepHistory = keepHistory
	uninstall.DisableHooks = options.DisableHooks
	uninstall.DeletionPropagation = "background"
	uninstall.WaitStrategy = options.waitStrategy()
	uninstall.Timeout = options.Timeout
	response, err := uninstall.Run(last.Name)
	if skipped := s.skipped.err(); skipped != nil {
		return "", skipped
	}
	if response != nil {
		kept = response.Info
	} else if err != nil && s.kube.deleteFailure != nil { // The SDK only logs the cause.
		err = fmt.Errorf("%w: %w", err, s.kube.deleteFailure)
	}
	return kept, err
}

// uninstallOverride wraps Helm's storage during an uninstall. The SDK reads the last revision with the manifest of
// InstalledManifest, while the stored revision keeps its own. If the SDK has skipped an object, writes fail, so that
// the release stays on record and the next run tries again.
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

// withManifest returns a copy of the last revision with the given manifest, and any other record as it is.
func (u uninstallOverride) withManifest(record release.Releaser, manifest string) release.Releaser {
	revision, isRelease := record.(*Release)
	if !isRelease || revision.Version != u.last.Version {
		return record
	}
	changed := *revision
	changed.Manifest = manifest
	return &changed
}
