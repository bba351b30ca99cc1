package module

import (
	"context"
	"errors"
	"slices"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/helm"
	"kubeplay/internal/notice"
)

func init() {
	register("helm_info", ansible.Rules{MutuallyExclusive: [][]string{{"context", "ca_cert"}, {"context", "validate_certs"}}}, runHelmInfo)
}

type helmInfoOptions struct {
	helmProgramOptions
	helmClusterOptions

	GetAllValues     bool     `option:"get_all_values"`
	ReleaseName      *string  `option:"release_name"`
	ReleaseNamespace *string  `option:"release_namespace"`
	ReleaseState     []string `option:"release_state"`
}

func runHelmInfo(ctx context.Context, t *task, o *helmInfoOptions) (ansible.Result, error) {
	if err := o.check(ctx); err != nil {
		return nil, err
	}
	words := []string{"list"}
	var states []string
	for _, state := range o.ReleaseState {
		if slices.Contains(helm.States, state) {
			states, words = append(states, state), append(words, "--"+state)
		} else {
			notice.Warn(ctx, "release_state %q has no effect: the states are %s.", state, strings.Join(helm.States, ", "))
		}
	}
	if o.ReleaseName == nil {
		return o.list(ctx, t, states, words)
	} else if o.ReleaseNamespace == nil {
		return nil, errors.New("missing required arguments: release_namespace")
	}
	words = slices.Insert(words, 1, "--filter", *o.ReleaseName)
	session, err := t.openHelm(ctx, o.helmClusterOptions, *o.ReleaseNamespace)
	if err != nil {
		return t.helmFailure(words, err)
	}
	found, err := session.Find(*o.ReleaseName, states)
	if err != nil {
		return t.helmFailure(words, err)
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

func (o *helmInfoOptions) list(ctx context.Context, t *task, states, words []string) (ansible.Result, error) {
	if o.GetAllValues {
		notice.Warn(ctx, "get_all_values has no effect without release_name: a list holds no values.")
	}
	open, namespace := t.connectHelm, ""
	if o.ReleaseNamespace != nil {
		open, namespace = t.openHelm, *o.ReleaseNamespace
	}
	session, err := open(ctx, o.helmClusterOptions, namespace)
	if err != nil {
		return t.helmFailure(words, err)
	}
	found, err := session.List(states)
	if err != nil {
		return t.helmFailure(words, err)
	}
	releases := make([]any, len(found))
	for i, release := range found {
		releases[i] = helm.Listing(release)
	}
	return ansible.Result{"changed": false, "releases": releases}, nil
}
