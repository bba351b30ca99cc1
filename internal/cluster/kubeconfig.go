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
	configfile "kubeplay/internal/cluster/kubeconfig"
)

// kubeconfig is the merge of every file that was found. Its entries are shared between tasks, and never altered.
type kubeconfig struct {
	*api.Config
	found, missing []string
	// firstCurrent is the current context that kubectl takes, lastCurrent the one that the k8s modules take.
	firstCurrent, lastCurrent string
}

func (p *Pool) loadKubeconfig(o *Options) (*kubeconfig, error) {
	merged := &kubeconfig{Config: api.NewConfig()}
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
		} else if err != nil {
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

// parseKubeconfig remembers results by content, so an edit shows at once and an unchanged file costs only its reading.
func (p *Pool) parseKubeconfig(path string, data []byte) (*api.Config, error) {
	return p.kubeconfigs.get(digest([]byte(path+"\x00"), data), func() (*api.Config, error) {
		config, err := configfile.DecodeLoosely(data)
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

func (k *kubeconfig) add(source string, config *api.Config) {
	k.found = append(k.found, source)
	k.firstCurrent = cmp.Or(k.firstCurrent, config.CurrentContext)
	k.lastCurrent = cmp.Or(config.CurrentContext, k.lastCurrent)
	addNew(k.Clusters, config.Clusters)
	addNew(k.AuthInfos, config.AuthInfos)
	addNew(k.Contexts, config.Contexts)
}

func addNew[T any](into, from map[string]T) {
	for name, entry := range from {
		if _, taken := into[name]; !taken {
			into[name] = entry
		}
	}
}

func (k *kubeconfig) source() string { return strings.Join(k.found, ", ") }

// choose returns what the named context points at.
func (k *kubeconfig) choose(name string, o *Options) (choice, error) {
	context := k.Contexts[name]
	if context == nil && name == "" && o.ClusterName != "" {
		context = &api.Context{}
	}
	if context == nil && name != "" && o.LikeKubectl {
		return choice{}, notice.WithHint(fmt.Errorf("context %q does not exist", name), "The contexts in %s are: %s.", k.source(), names(k.Contexts))
	}
	if context == nil {
		problem := fmt.Sprintf("There is no context %q in %s", name, k.source())
		if name == "" {
			problem = "No current-context is set in " + k.source() + ", so set `context`"
		}
		return choice{}, fmt.Errorf("%s. %s. Contexts that exist: %s", invalidKubeconfig, problem, names(k.Contexts))
	}
	if err := configfile.EntryError(context.Extensions); err != nil {
		return choice{}, fmt.Errorf("the context %q of %s is not valid: %w", name, k.source(), err)
	}
	context = &api.Context{
		Cluster: cmp.Or(o.ClusterName, context.Cluster), AuthInfo: cmp.Or(o.UserName, context.AuthInfo), Namespace: context.Namespace,
	}
	cluster := k.Clusters[context.Cluster]
	if cluster == nil {
		return choice{}, fmt.Errorf("context %q names the cluster %q, which is not in %s. Clusters that exist: %s",
			name, context.Cluster, k.source(), names(k.Clusters))
	}
	if err := configfile.EntryError(cluster.Extensions); err != nil {
		return choice{}, fmt.Errorf("the cluster %q of %s is not valid: %w", context.Cluster, k.source(), err)
	}
	chosen := choice{cluster: *cluster, userName: context.AuthInfo, namespace: context.Namespace}
	chosen.origin = Origin{Context: name, Kubeconfigs: k.found}
	if user := k.AuthInfos[context.AuthInfo]; user != nil {
		if err := configfile.EntryError(user.Extensions); err != nil {
			return choice{}, fmt.Errorf("the user %q of %s is not valid: %w", context.AuthInfo, k.source(), err)
		}
		chosen.user = *user
	} else if context.AuthInfo != "" {
		chosen.userMissing = fmt.Errorf("context %q names the user %q, which is not in %s. Users that exist: %s",
			name, context.AuthInfo, k.source(), names(k.AuthInfos))
	}
	return chosen, nil
}

func names[T any](entries map[string]T) string {
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(entries)), ", "), "none")
}
