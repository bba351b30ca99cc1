package k8s

import (
	"context"
	"errors"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"kubeplay"
	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var k8sClusterInfoModule = task.NewModule("k8s_cluster_info", ansible.Rules{Empty: options.ClusterRules}, runK8sClusterInfo)

type k8sClusterInfoOptions struct {
	options.Cluster

	InvalidateCache bool `option:"invalidate_cache"`
}

// OnlyReads implements task.ReadOnly.
func (*k8sClusterInfoOptions) OnlyReads() bool { return true }

// runK8sClusterInfo returns the server's version, its APIs, and how it was reached. A broken API is left out with a warning.
func runK8sClusterInfo(ctx context.Context, t *task.Task, o *k8sClusterInfoOptions) (ansible.Result, error) {
	if !o.InvalidateCache {
		notice.Warn(ctx, "invalidate_cache has no effect: the server is always asked.")
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	server := client.Typed().Discovery()
	version, err := server.ServerVersionWithContext(ctx)
	if err != nil {
		return nil, err
	}
	groups, lists, err := server.ServerGroupsAndResourcesWithContext(cluster.SkipBrokenAPIs(ctx))
	if _, partial := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); partial {
		notice.Warn(ctx, "apis is not complete: %v", err)
	} else if err != nil {
		return nil, err
	}
	return ansible.Result{
		"apis":       describeAPIs(groups, lists),
		"connection": o.describeConnection(client),
		"version":    map[string]any{"client": kubeplay.Version, "server": map[string]any{"kubernetes": version}},
	}, nil
}

// describeAPIs returns the result key apis: each resource by API version and kind, without subresources.
func describeAPIs(groups []*metav1.APIGroup, lists []*metav1.APIResourceList) map[string]map[string]any {
	preferred := map[string]bool{}
	for _, group := range groups {
		preferred[group.PreferredVersion.GroupVersion] = true
	}
	apis := map[string]map[string]any{}
	for _, list := range lists {
		apis[list.GroupVersion] = map[string]any{}
		for _, resource := range list.APIResources {
			if strings.Contains(resource.Name, "/") {
				continue
			}
			apis[list.GroupVersion][resource.Kind] = map[string]any{
				"name":          resource.Name,
				"singular_name": resource.SingularName,
				"short_names":   append([]string{}, resource.ShortNames...),
				"categories":    append([]string{}, resource.Categories...),
				"namespaced":    resource.Namespaced,
				"preferred":     preferred[list.GroupVersion],
			}
		}
	}
	return apis
}

// describeConnection returns the result key connection. It has no password, and the proxy's URL has no credentials.
func (o *k8sClusterInfoOptions) describeConnection(client *cluster.Client) map[string]any {
	config := client.RESTConfig()
	connection := map[string]any{
		"host":        client.Host(),
		"verify_ssl":  !config.Insecure,
		"cert_file":   task.NullIfEmpty(o.ClientCert),
		"ssl_ca_cert": task.NullIfEmpty(o.CACert),
		"username":    task.NullIfEmpty(o.Username),
		"password":    nil,
		"proxy":       nil,
	}
	if proxy, _ := config.Proxy(nil); proxy != nil {
		connection["proxy"] = (&url.URL{Scheme: proxy.Scheme, Host: proxy.Host}).String()
	}
	return connection
}
