package module

import (
	"context"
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
	ReleaseName      string   `option:"release_name"`
	ReleaseNamespace string   `option:"release_namespace"`
	ReleaseState     []string `option:"release_state"`
}

func runHelmInfo(ctx context.Context, t *task, o *helmInfoOptions) (ansible.Result, error) {
	if err := o.check(ctx); err != nil {
		return nil, err
	}
	words := []string{"list", "--filter", o.ReleaseName}
	var states []string
	for _, state := range o.ReleaseState {
		if slices.Contains(helm.States, state) {
			states, words = append(states, state), append(words, "--"+state)
		} else {
			notice.Warn(ctx, "release_state %q has no effect: the states are %s.", state, strings.Join(helm.States, ", "))
		}
	}
	session, err := t.openHelm(ctx, o.helmClusterOptions, o.ReleaseNamespace)
	if err != nil {
		return helmFailure(words, err)
	}
	found, err := session.Find(o.ReleaseName, states)
	if err != nil {
		return helmFailure(words, err)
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
