package helm

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/helm"
	"kubeplay/internal/helm/helmcli"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var helmInfoModule = task.NewModule("helm_info", ansible.Rules{
	MutuallyExclusive: [][]string{{"context", "ca_cert"}, {"context", "validate_certs"}},
	Empty:             options.HelmClusterRules,
}, runHelmInfo)

type helmInfoOptions struct {
	binaryOptions
	clusterOptions

	GetAllValues     bool     `option:"get_all_values"`
	ReleaseName      *string  `option:"release_name"`
	ReleaseNamespace *string  `option:"release_namespace"`
	ReleaseState     []string `option:"release_state"`
}

// OnlyReads implements task.ReadOnly.
func (*helmInfoOptions) OnlyReads() bool { return true }

// runHelmInfo describes one release, or without release_name lists the releases.
func runHelmInfo(ctx context.Context, t *task.Task, o *helmInfoOptions) (ansible.Result, error) {
	if result, err := o.checkBinaryPath(ctx); err != nil {
		return result, err
	}
	command := helmcli.NewCommand("list").SpacedOption("--filter", ptr.Deref(o.ReleaseName, ""))
	var states []string
	for _, state := range o.ReleaseState {
		if slices.Contains(helm.States, state) {
			states = append(states, state)
			command = command.Flag("--"+state, true)
		} else {
			notice.Warn(ctx, "release_state %q has no effect: the states are %s.", state, strings.Join(helm.States, ", "))
		}
	}
	if o.ReleaseName == nil {
		return o.list(ctx, t, states, command)
	}
	if o.ReleaseNamespace == nil {
		return nil, errors.New("missing required arguments: release_namespace")
	}
	session, err := o.openNamespace(ctx, t, *o.ReleaseNamespace)
	if err != nil {
		return o.failure(t, command, err)
	}
	found, err := session.Find(*o.ReleaseName, states)
	if err != nil {
		return o.failure(t, command, session.Explain(ctx, err))
	}
	if found == nil {
		return ansible.Result{"changed": false}, nil
	}
	status, err := helm.Details(ctx, found, o.GetAllValues)
	if err != nil {
		return nil, err
	}
	return ansible.Result{"changed": false, "status": status}, nil
}

// list returns the releases in release_namespace, or in all namespaces if that is left out.
func (o *helmInfoOptions) list(ctx context.Context, t *task.Task, states []string, command *helmcli.Command) (ansible.Result, error) {
	if o.GetAllValues {
		notice.Warn(ctx, "get_all_values has no effect without release_name: a list holds no values.")
	}
	open := o.openSession
	namespace := ""
	if o.ReleaseNamespace != nil {
		open = o.openNamespace
		namespace = *o.ReleaseNamespace
	}
	session, err := open(ctx, t, namespace)
	if err != nil {
		return o.failure(t, command, err)
	}
	found, err := session.List(states)
	if err != nil {
		return o.failure(t, command, session.Explain(ctx, err))
	}
	releases := make([]any, len(found))
	for i, release := range found {
		releases[i] = helm.Listing(release)
	}
	return ansible.Result{"changed": false, "releases": releases}, nil
}
