package helm

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"

	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/transport"
)

// errUnreachable has Helm's words for a cluster that does not respond.
var errUnreachable = errors.New("Kubernetes cluster unreachable")

// Explain returns the error to report for an operation that failed with err. If the cluster does not respond, that comes first,
// in Helm's words, which playbooks match. Helm finds it out by asking for the version before anything else, at the cost of a round
// trip. Explain asks only if the session has failed before its first request.
func (s *Session) Explain(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || s.getter.reached.Load() || errors.Is(err, errUnreachable) {
		return err
	}
	client := s.kube.cluster
	cause := err
	if !s.getter.asked.Load() {
		cause = client.Typed().Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Error()
	}
	if cause == nil || apierrors.IsForbidden(cause) { // A role need not be allowed to read the version.
		return err
	}
	return unreachableError(client, cause)
}

// unreachableError words the failure of a session's first request as Helm does, whose first request is for the version.
func unreachableError(client *cluster.Client, cause error) error {
	if unreachable, ok := errors.AsType[*transport.UnreachableError](cause); ok {
		url := strings.TrimSuffix(client.Host(), "/") + "/version"
		return fmt.Errorf("%w: Get %q: %s", errUnreachable, url, unreachable.Cause)
	}
	if status, ok := errors.AsType[*apierrors.StatusError](cause); ok {
		cause = status
	}
	return fmt.Errorf("%w: %w", errUnreachable, cause)
}

// IsReachable stands in for the SDK's request for the version. Each operation has read the release's history by then.
func (*kubeClient) IsReachable() error { return nil }

// versionOnce is a discovery client that asks for the server's version only once.
type versionOnce struct {
	discovery.CachedDiscoveryInterface
	version func() (*version.Info, error)
}

func newVersionOnce(client discovery.CachedDiscoveryInterface) versionOnce {
	return versionOnce{CachedDiscoveryInterface: client, version: sync.OnceValues(client.ServerVersion)}
}

// ServerVersion implements discovery.ServerVersionInterface.
func (v versionOnce) ServerVersion() (*version.Info, error) { return v.version() }
