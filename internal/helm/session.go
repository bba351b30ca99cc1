// Package helm installs, upgrades and removes releases with Helm's SDK, through kubeplay's own cluster client.
package helm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/resource"

	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/transport"
)

// Release is one revision of a release.
type Release = releasev1.Release

// The helm program must be able to go on from what kubeplay wrote, without conflicts over fields.
func init() { kube.ManagedFieldsManager = "helm" }

// Session is one task's work in one namespace, or in all of them for List.
type Session struct {
	// config is for one operation. When the task is cancelled, its requests and waits end by themselves,
	// so run actions to their end with no context: Helm then records the failure, and leaves nothing running.
	config *action.Configuration

	access    *access
	namespace string
	kube      *kubeClient
	skipped   *skippedDeletes
	// sending is shown objects before the server can quote them in an error.
	sending func(Object)
}

// Open returns a session that lasts as long as ctx. A strict one ends a wait at an image pull failure or a crash loop.
// sending is shown each object of a new revision, and each patch to a Secret or Route, before the server can quote it in an error.
func Open(ctx context.Context, client *cluster.Client, namespace string, strict bool, sending func(Object)) (*Session, error) {
	skipped := &skippedDeletes{}
	config := action.NewConfiguration(action.ConfigurationSetLogger(warnings{task: ctx, skipped: skipped}))
	access, err := newAccess(ctx, client, namespace, sending)
	if err != nil {
		return nil, err
	}
	if err := checkReachable(ctx, client); err != nil {
		return nil, err
	}
	if err := config.Init(access, namespace, os.Getenv("HELM_DRIVER")); err != nil {
		return nil, err
	}
	sdkClient, _ := config.KubeClient.(*kube.Client)
	ours := &kubeClient{Client: sdkClient, task: ctx, cluster: client, strict: strict, generated: map[string]*resource.Info{}}
	ours.WaitContext, config.KubeClient = ctx, ours //nolint:staticcheck // The legacy waiter takes its context from nowhere else.
	return &Session{config: config, access: access, namespace: namespace, kube: ours, skipped: skipped, sending: sending}, nil
}

// checkReachable comes first, as in Helm, whose words playbooks search for. A role need not be allowed to read the version.
func checkReachable(ctx context.Context, client *cluster.Client) error {
	err := client.Typed().Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Error()
	if silent, is := errors.AsType[*transport.UnreachableError](err); is {
		return fmt.Errorf("Kubernetes cluster unreachable: Get %q: %s", strings.TrimSuffix(client.Host(), "/")+"/version", silent.Cause)
	} else if err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("Kubernetes cluster unreachable: %w", err)
	}
	return nil
}

// Wrote reports whether the session has changed anything, as one that failed may have.
func (s *Session) Wrote() bool { return s.access.wrote.Load() }

// Last returns the release's newest revision, or nil if it has none.
func (s *Session) Last(name string) (*Release, error) {
	last, err := s.config.Releases.Last(name)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return asRelease(last)
}

func asRelease(stored any) (*Release, error) {
	found, known := stored.(*Release)
	if !known || found == nil || found.Info == nil || found.Chart == nil || found.Chart.Metadata == nil {
		return nil, fmt.Errorf("the stored release is damaged, or of a form that this version of Helm does not read (%T)", stored)
	}
	return found, nil
}
