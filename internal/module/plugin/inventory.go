package plugin

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"kubeplay"
	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/pod/inventory"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

// inventoryArgs holds the arguments of inventory.list.
type inventoryArgs struct {
	Connections    []ansible.Value `json:"connections"`
	LabelSelectors []string        `json:"label_selectors"`
	FieldSelectors []string        `json:"field_selectors"`
	// OpenShift is set if the inventory file names community.okd's plugin, which also listed Routes.
	OpenShift bool `json:"openshift"`
	// Cached is the fingerprint of the inventory in the plugin's cache. If the settings still have that fingerprint, nothing is listed.
	Cached string `json:"cached"`
}

// inventoryConnection is one entry of `connections`.
type inventoryConnection struct {
	options.Cluster
	Name       string   `option:"name"`
	Namespaces []string `option:"namespaces"`
}

// inventorySource is a connection that is ready to be listed. Its exported fields make up the fingerprint, and hold no secret.
type inventorySource struct {
	inventory.Source
	Vars   map[string]any
	client *cluster.Client
}

// listInventory returns the hosts and groups of all connections, each connection's variables, and a fingerprint of the settings.
// If the fingerprint equals args.Cached, it lists nothing, and leaves the hosts and groups out.
func listInventory(ctx context.Context, t *task.Task, args *inventoryArgs) (ansible.Result, error) {
	sources := make([]inventorySource, len(args.Connections))
	connectionVars := make([]map[string]any, len(sources))
	for i, entry := range args.Connections {
		source, err := newInventorySource(ctx, t, entry.Any)
		if err != nil {
			return nil, fmt.Errorf("connection %d: %w", i+1, err)
		}
		source.Labels = strings.Join(args.LabelSelectors, ",")
		source.Fields = strings.Join(args.FieldSelectors, ",")
		sources[i] = source
		connectionVars[i] = source.Vars
	}
	settings, err := json.Marshal([]any{kubeplay.Build, sources})
	if err != nil {
		return nil, err
	}
	fingerprint := fmt.Sprintf("%x", sha256.Sum256(settings))
	result := ansible.Result{"fingerprint": fingerprint, "connections": connectionVars}
	if fingerprint == args.Cached {
		return result, nil
	}
	listings := make([]inventory.Listing, len(sources))
	for i, source := range sources {
		listings[i], err = inventory.List(ctx, source.client, source.Source)
		if err != nil {
			return nil, err
		}
		if args.OpenShift {
			warnOfRoutes(ctx, source.client)
		}
	}
	result["inventory"], err = inventory.Build(listings)
	return result, err
}

// warnOfRoutes warns that the inventory has no Routes, if the cluster serves that kind.
func warnOfRoutes(ctx context.Context, client *cluster.Client) {
	if _, err := client.Resolve(ctx, "route.openshift.io/v1", "Route"); err == nil {
		notice.Warn(ctx, "The inventory lacks the routes of %s: read them with k8s_info. "+
			"`plugin: kubeplay.core.k8s` ends this warning.", client.Host())
	}
}

// newInventorySource checks one entry of `connections`, and connects to its cluster.
func newInventorySource(ctx context.Context, t *task.Task, entry any) (inventorySource, error) {
	args, _ := entry.(map[string]any)
	spec, err := ansible.LoadSpec(kubeplay.Collection, "plugins/doc_fragments/cluster.py")
	if err != nil {
		return inventorySource{}, err
	}
	delete(spec, "strict")
	maps.Copy(spec, ansible.Spec{"name": {Type: "str"}, "namespaces": {Type: "list", Elements: "str"}})
	// This mask is separate from the task's, which would also rewrite a host's name that happens to contain the password.
	// Later messages are still masked, since the task knows its client's credentials.
	var mask redact.Mask
	var o inventoryConnection
	binder := ansible.Binder{Module: "k8s inventory", Spec: spec, Mask: &mask}
	if err := binder.Bind(ctx, args, &o); err != nil {
		return inventorySource{}, errors.New(mask.Message(err.Error()))
	}
	if slices.Contains(o.Namespaces, "") {
		return inventorySource{}, errors.New("`namespaces` holds an empty name; to list all namespaces, leave the option out")
	}
	access, err := o.Access(&mask)
	if err != nil {
		return inventorySource{}, err
	}
	client, err := t.Connect(ctx, access)
	if err != nil {
		return inventorySource{}, errors.New(mask.Message(err.Error()))
	}
	if access.Proxy != "" || access.ImpersonateUser != "" {
		notice.Warn(ctx, "`proxy` and `impersonate_user` serve only to list the hosts. To connect in the same way, "+
			"set HTTPS_PROXY, or put --as in ansible_kubectl_extra_args.")
	}
	source := inventory.Source{Name: o.Name, Server: client.Host(), Namespaces: o.Namespaces}
	return inventorySource{Source: source, Vars: connectionVarsOf(access, client), client: client}, nil
}

// connectionVarsOf returns the host variables that make the connection plugin reach the same cluster as the client.
// They are explicit, because that plugin chooses later, and by kubectl's rules.
// The inventory plugin adds the secret ones: the token, the password and an inline kubeconfig.
func connectionVarsOf(access cluster.Options, client *cluster.Client) map[string]any {
	origin := client.Origin()
	vars := map[string]any{
		// Both spellings are set, so that a group variable with the other one cannot win.
		"ansible_kubectl_host":       client.Host(),
		"ansible_kubectl_server":     client.Host(),
		"ansible_kubectl_context":    origin.Context,
		"ansible_kubectl_kubeconfig": strings.Join(origin.Kubeconfigs, string(filepath.ListSeparator)),
	}
	if origin.Context == "" {
		// kubectl would prefer the default kubeconfig's user to a pod's service account, or to none.
		vars["ansible_kubectl_local_env_vars"] = map[string]string{"KUBECONFIG": os.DevNull}
	}
	paths := map[string]string{"ca_cert": access.CACert, "client_cert": access.ClientCert, "client_key": access.ClientKey}
	for name, path := range paths {
		if absolute, err := filepath.Abs(path); path != "" && err == nil {
			vars["ansible_kubectl_"+name] = absolute
		}
	}
	if access.Username != "" {
		vars["ansible_kubectl_username"] = access.Username
	}
	if access.ValidateCerts != nil {
		vars["ansible_kubectl_validate_certs"] = strconv.FormatBool(*access.ValidateCerts)
	}
	return vars
}
