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

func (o *k8sClusterInfoOptions) describeConnection(client *cluster.Client) map[string]any {
	config := client.RESTConfig()
	connection := map[string]any{"host": client.Host(), "verify_ssl": !config.Insecure, "password": nil, "proxy": nil}
	for key, value := range map[string]string{"cert_file": o.ClientCert, "ssl_ca_cert": o.CACert, "username": o.Username} {
		connection[key] = value
		if value == "" {
			connection[key] = nil
		}
	}
	if proxy, _ := config.Proxy(nil); proxy != nil {
		connection["proxy"] = (&url.URL{Scheme: proxy.Scheme, Host: proxy.Host}).String()
	}
	return connection
}
