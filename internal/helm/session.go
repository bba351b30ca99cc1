// Package helm installs, upgrades and removes releases with Helm's SDK, through kubeplay's own cluster client.
package helm

import (
	"context"
	"errors"
	"fmt"
	"os"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/cli-runtime/pkg/resource"

	"kubeplay/internal/cluster"
)

// Release is one revision of a release.
type Release = releasev1.Release

func init() {
	// With the same field manager, the helm command can upgrade what kubeplay wrote without conflicts.
	kube.ManagedFieldsManager = "helm"
}

// Session is one task's work in one namespace, or in all of them for List.
type Session struct {
	// config serves one operation. Its requests and waits end by themselves when the task is cancelled, so actions
	// are run without a context. Helm then records the failure, and leaves no goroutine running.
	config *action.Configuration

	getter    *restClientGetter
	namespace string
	kube      *kubeClient
	skipped   *skippedDeletes
	// observe is described at Open.
	observe func(Object)

	// previewedAPIs are the APIs of the CRDs that a preview has found in the crds directory, and that the cluster lacks.
	previewedAPIs []string
	// writtenCRDs are the names of the CRDs that UpdateCRDs has created or updated.
	writtenCRDs []string
	// twoWayPatches are the writes of a preview that can leave drift in place.
	twoWayPatches []twoWayPatch
}

// Open returns a session that lasts as long as ctx. With strict, a wait fails at an image pull failure or a crash loop.
// Open sends no request, so pass an operation's error through Explain.
//
// observe is called with each object of a new revision, and with each write to a Secret or a Route, before it is sent.
// The caller can then mask secret values that the server quotes in an error.
func Open(ctx context.Context, client *cluster.Client, namespace string, strict bool, observe func(Object)) (*Session, error) {
	skipped := &skippedDeletes{}
	config := action.NewConfiguration(action.ConfigurationSetLogger(warningHandler{task: ctx, skipped: skipped}))
	getter, err := newRESTClientGetter(ctx, client, namespace, observe)
	if err != nil {
		return nil, err
	}
	if err := config.Init(getter, namespace, os.Getenv("HELM_DRIVER")); err != nil {
		return nil, err
	}
	sdkClient, _ := config.KubeClient.(*kube.Client)
	sdkClient.WaitContext = ctx //nolint:staticcheck // The legacy waiter takes its context from nowhere else.
	wrapped := &kubeClient{Client: sdkClient, task: ctx, cluster: client, strict: strict, generated: map[string]*resource.Info{}}
	config.KubeClient = wrapped
	return &Session{config: config, getter: getter, namespace: namespace, kube: wrapped, skipped: skipped, observe: observe}, nil
}

// Wrote reports whether the session has changed the cluster, or may have. An operation that failed can have done so.
func (s *Session) Wrote() bool { return s.getter.wrote.Load() }

// Last returns the release's newest revision, or nil if it has none.
func (s *Session) Last(name string) (*Release, error) {
	last, err := s.config.Releases.Last(name)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return asRelease(last)
}

// asRelease converts one of the SDK's untyped records, and checks that it has the fields that this package reads.
func asRelease(stored any) (*Release, error) {
	found, ok := stored.(*Release)
	if !ok || found == nil || found.Info == nil || found.Chart == nil || found.Chart.Metadata == nil {
		return nil, fmt.Errorf("the stored release is damaged, or of a form that this version of Helm does not read (%T)", stored)
	}
	return found, nil
}
