package cluster

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"kubeplay/internal/base/file"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster/kubeconfig"
)

// mergedKubeconfig is the merge of every kubeconfig that was found. Its entries are shared between tasks, and must not be
// modified.
type mergedKubeconfig struct {
	*api.Config
	// found and missing are the paths that were read, and those that do not exist.
	found, missing []string
	// firstCurrent is the first current-context that is set, which kubectl uses. lastCurrent is the last, which the k8s modules use.
	firstCurrent, lastCurrent string
}

// loadKubeconfig returns the task's inline kubeconfig, or else reads and merges its kubeconfig files. A missing file is no
// error here.
func (p *Pool) loadKubeconfig(o *Options) (*mergedKubeconfig, error) {
	merged := &mergedKubeconfig{Config: api.NewConfig()}
	if len(o.KubeconfigInline) > 0 {
		data, err := json.Marshal(o.KubeconfigInline)
		if err != nil {
			return nil, fmt.Errorf("the inline kubeconfig is not valid: %w", err)
		}
		config, err := p.parseKubeconfig("", data)
		if err != nil {
			return nil, fmt.Errorf("the inline kubeconfig is not valid: %w", err)
		}
		merged.add("the inline kubeconfig", config)
		return merged, nil
	}
	for _, path := range kubeconfigPaths(o) {
		data, err := o.readFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			merged.missing = append(merged.missing, path)
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
		}
		config, err := p.parseKubeconfig(path, data)
		if err != nil {
			return nil, fmt.Errorf("the kubeconfig %s is not valid: %w", path, err)
		}
		merged.add(path, config)
	}
	return merged, nil
}

// kubeconfigPaths returns the absolute paths of the task's kubeconfigs, or else those in KUBECONFIG, or else ~/.kube/config.
func kubeconfigPaths(o *Options) []string {
	listed := o.KubeconfigPaths
	if len(listed) == 0 {
		listed = filepath.SplitList(cmp.Or(os.Getenv("KUBECONFIG"), "~/.kube/config"))
	}
	var paths []string
	for _, path := range listed {
		if path != "" {
			paths = append(paths, absolute(file.ExpandHome(path)))
		}
	}
	return paths
}

// parseKubeconfig parses a kubeconfig, and resolves its relative paths against path. The result is cached by path and content,
// so an edit takes effect at once and an unchanged file is parsed only once.
func (p *Pool) parseKubeconfig(path string, data []byte) (*api.Config, error) {
	return p.kubeconfigs.getOrBuild(digest([]byte(path+"\x00"), data), func() (*api.Config, error) {
		config, err := kubeconfig.DecodeLoosely(data)
		if err != nil {
			return nil, err
		}
		for _, cluster := range config.Clusters {
			cluster.LocationOfOrigin = path
		}
		for _, user := range config.AuthInfos {
			user.LocationOfOrigin = path
		}
		return config, clientcmd.ResolveLocalPaths(config)
	})
}

// add merges in one more kubeconfig. As in kubectl, the first file to define a name wins.
func (k *mergedKubeconfig) add(source string, config *api.Config) {
	k.found = append(k.found, source)
	k.firstCurrent = cmp.Or(k.firstCurrent, config.CurrentContext)
	k.lastCurrent = cmp.Or(config.CurrentContext, k.lastCurrent)
	addMissing(k.Clusters, config.Clusters)
	addMissing(k.AuthInfos, config.AuthInfos)
	addMissing(k.Contexts, config.Contexts)
}

// addMissing copies the entries whose names are not in use yet.
func addMissing[T any](into, from map[string]T) {
	for name, entry := range from {
		if _, taken := into[name]; !taken {
			into[name] = entry
		}
	}
}

// source lists the merged files, for use in messages.
func (k *mergedKubeconfig) source() string { return strings.Join(k.found, ", ") }

// targetOf returns the cluster, user and namespace of the named context. The options may name another cluster or user.
// A user that the kubeconfig lacks is not an error here: the error is kept in the target's userMissing.
func (k *mergedKubeconfig) targetOf(name string, o *Options) (target, error) {
	context := k.Contexts[name]
	if context == nil && name == "" && o.ClusterName != "" {
		context = &api.Context{}
	}
	if context == nil && name != "" && o.LikeKubectl {
		return target{}, notice.WithHint(fmt.Errorf("context %q does not exist", name),
			"The contexts in %s are: %s.", k.source(), listNames(k.Contexts))
	}
	if context == nil {
		problem := fmt.Sprintf("There is no context %q in %s", name, k.source())
		if name == "" {
			problem = "No current-context is set in " + k.source() + ", so set `context`"
		}
		return target{}, fmt.Errorf("%s. %s. Contexts that exist: %s", invalidKubeconfig, problem, listNames(k.Contexts))
	}
	if err := kubeconfig.EntryError(context.Extensions); err != nil {
		return target{}, fmt.Errorf("the context %q of %s is not valid: %w", name, k.source(), err)
	}
	context = &api.Context{
		Cluster:   cmp.Or(o.ClusterName, context.Cluster),
		AuthInfo:  cmp.Or(o.UserName, context.AuthInfo),
		Namespace: context.Namespace,
	}
	cluster := k.Clusters[context.Cluster]
	if cluster == nil {
		return target{}, fmt.Errorf("context %q names the cluster %q, which is not in %s. Clusters that exist: %s",
			name, context.Cluster, k.source(), listNames(k.Clusters))
	}
	if err := kubeconfig.EntryError(cluster.Extensions); err != nil {
		return target{}, fmt.Errorf("the cluster %q of %s is not valid: %w", context.Cluster, k.source(), err)
	}
	chosen := target{cluster: *cluster, userName: context.AuthInfo, namespace: context.Namespace}
	chosen.origin = Origin{Context: name, Kubeconfigs: k.found}
	if user := k.AuthInfos[context.AuthInfo]; user != nil {
		if err := kubeconfig.EntryError(user.Extensions); err != nil {
			return target{}, fmt.Errorf("the user %q of %s is not valid: %w", context.AuthInfo, k.source(), err)
		}
		chosen.user = *user
	} else if context.AuthInfo != "" {
		chosen.userMissing = fmt.Errorf("context %q names the user %q, which is not in %s. Users that exist: %s",
			name, context.AuthInfo, k.source(), listNames(k.AuthInfos))
	}
	return chosen, nil
}

// listNames returns the sorted names for use in a message, or "none".
func listNames[T any](entries map[string]T) string {
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(entries)), ", "), "none")
}
