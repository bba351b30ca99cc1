// Package helm installs, upgrades and removes releases with Helm's SDK, through kubeplay's own cluster client.
package helm

import (
	"context"
	"errors"
	"fmt"
	"os"

	"helm.sh/helm/v4/pkg/action"
	chartcommon "helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"

	"kubeplay/internal/cluster"
)

// Release is one revision of a release.
type Release = releasev1.Release

// The helm program must be able to go on from what kubeplay wrote, without conflicts over fields.
func init() { kube.ManagedFieldsManager = "helm" }

// Session is one task's work in one namespace.
type Session struct {
	// Config is for one operation at a time. When the task is cancelled, its requests and waits end by themselves,
	// so run actions to their end with no context: Helm then records the failure, and leaves nothing running.
	Config *action.Configuration

	access    *access
	namespace string
	waits     *waits
	known     *chartcommon.Capabilities
}

// Open returns a session that lasts as long as ctx. A strict one ends a wait at an image pull failure or a crash loop.
// sending is shown each Secret and Route, or patch to one, before the server can quote it in an error.
func Open(ctx context.Context, client *cluster.Client, namespace string, strict bool, sending func(Object)) (*Session, error) {
	if namespace == "" {
		return nil, errors.New("release_namespace is empty: name the release's namespace")
	}
	config := action.NewConfiguration(action.ConfigurationSetLogger(warnings{task: ctx}))
	access, err := newAccess(ctx, client, namespace, sending)
	if err != nil {
		return nil, err
	}
	if err := config.Init(access, namespace, os.Getenv("HELM_DRIVER")); err != nil {
		return nil, err
	}
	sdkClient, _ := config.KubeClient.(*kube.Client)
	s := &Session{Config: config, access: access, namespace: namespace}
	s.waits = &waits{Client: sdkClient, task: ctx, cluster: client, strict: strict}
	config.KubeClient = s.waits
	return s, nil
}

// Wrote reports whether the session has changed anything, as one that failed may have.
func (s *Session) Wrote() bool { return s.access.wrote.Load() }

// Last returns the release's newest revision, or nil if it has none.
func (s *Session) Last(name string) (*Release, error) {
	last, err := s.Config.Releases.Last(name)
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

// WaitStrategy is the SDK's name for waiting for everything, or for hooks alone.
func (s *Session) WaitStrategy(wait bool) kube.WaitStrategy {
	if wait {
		return kube.StatusWatcherStrategy
	}
	return kube.HookOnlyStrategy
}
