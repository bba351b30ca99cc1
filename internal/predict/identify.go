package predict

import (
	"context"
	"net/netip"
	"net/url"
	"os"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/cluster"
	"kubeplay/internal/predict/journal"
)

// identify returns the scope of a cluster's predictions. A cluster may have several addresses, and an address such as
// 127.0.0.1:6443 may lead to several clusters, so the UID of kube-system identifies it where the user may read that.
func identify(ctx context.Context, client *cluster.Client) (journal.Scope, error) {
	scope := journal.Scope{Address: client.Host()}
	server, err := url.Parse(client.Host())
	if err != nil {
		return scope, err
	}
	if proxy, _ := client.RESTConfig().Proxy(nil); proxy != nil {
		scope.Address += " through " + proxy.Host
		server = proxy
	}
	if ip, _ := netip.ParseAddr(server.Hostname()); ip.IsLoopback() || server.Hostname() == "localhost" {
		machine, _ := os.Hostname()
		scope.Address += " on " + machine
	}

	resource := cluster.Resource{GroupVersionResource: namespaces.WithVersion("v1")}
	system, err := client.Objects(resource, "").Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	switch {
	case err == nil:
		scope.UID = string(system.GetUID())
	case !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err) && !apierrors.IsNotFound(err):
		return scope, err
	}
	return scope, nil
}
