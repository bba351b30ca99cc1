package module

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/notice"
	"kubeplay/internal/openshift/build"
)

func init() {
	sources := [][]string{{"build_name", "build_config_name"}}
	register("openshift_build", ansible.Rules{MutuallyExclusive: sources, RequiredOneOf: sources}, runOpenShiftBuild)
}

type openShiftBuildOptions struct {
	clusterOptions

	Arguments   []buildVariable `option:"build_args"`
	Commit      string          `option:"commit"`
	ConfigName  string          `option:"build_config_name"`
	Env         []buildVariable `option:"env_vars"`
	Incremental *bool           `option:"incremental"`
	Name        string          `option:"build_name"`
	Namespace   string          `option:"namespace"`
	NoCache     *bool           `option:"no_cache"`
	Phases      []string        `option:"build_phases"`
	State       string          `option:"state"`
	Wait        bool            `option:"wait"`
	WaitSleep   int64           `option:"wait_sleep"`
	WaitTimeout int64           `option:"wait_timeout"`
}

type buildVariable struct {
	Name  string `option:"name"`
	Value string `option:"value"`
}

func buildVariables(given []buildVariable) (variables []build.Variable) {
	for _, variable := range given {
		variables = append(variables, build.Variable(variable))
	}
	return variables
}

// buildRun is one task's work, and what it has done so far.
type buildRun struct {
	*openShiftBuildOptions

	builder build.Builder
	source  build.Source
	preview bool
	// diffs has an entry for each change.
	diffs []ansible.Diff
	// shown are the builds of the result.
	shown []*unstructured.Unstructured
}

func runOpenShiftBuild(ctx context.Context, t *task, o *openShiftBuildOptions) (ansible.Result, error) {
	r := buildRun{openShiftBuildOptions: o, preview: t.CheckMode, source: build.Source{Kind: "BuildConfig", Name: o.ConfigName}}
	if o.Name != "" {
		r.source = build.Source{Kind: "Build", Name: o.Name}
	}
	if o.Namespace == "" || r.source.Name == "" {
		return nil, errors.New("namespace, and build_name or build_config_name, must not be empty")
	}
	o.warnOfUnused(ctx)
	client, err := t.connect(ctx, o.clusterOptions)
	if err != nil {
		return nil, err
	}
	if r.builder, err = build.NewBuilder(ctx, client, o.Namespace, t.CheckMode); err != nil {
		return nil, err
	}
	wait := o.Wait && !t.CheckMode
	if o.State != "started" {
		err = r.cancel(ctx, wait && o.State == "cancelled")
	}
	if o.State != "cancelled" && err == nil {
		err = r.start(ctx, wait)
	}
	builds := make([]map[string]any, len(r.shown))
	for i, shown := range r.shown {
		builds[i] = shown.Object
	}
	result := ansible.Result{"changed": len(r.diffs) > 0, "builds": builds}
	if t.Diff && len(r.diffs) > 0 {
		result["diff"] = r.diffs
	}
	return result, err
}

func (o *openShiftBuildOptions) warnOfUnused(ctx context.Context) {
	overrides := len(o.Arguments)+len(o.Env) > 0 || o.Commit != "" || o.NoCache != nil || o.Incremental != nil
	if o.State == "cancelled" && overrides {
		notice.Warn(ctx, "build_args, commit, env_vars, incremental and no_cache have no effect with state: cancelled.")
	}
	if o.State == "started" && len(o.Phases) > 0 {
		notice.Warn(ctx, "build_phases has no effect with state: started.")
	}
}

func (r *buildRun) cancel(ctx context.Context, wait bool) error {
	builds, err := r.builder.Of(ctx, r.source)
	if err != nil {
		return err
	}
	if len(builds) == 0 && r.State == "cancelled" {
		notice.Warn(ctx, "No build was found for %s %s/%s, so there was nothing to cancel.", r.source.Kind, r.Namespace, r.source.Name)
	}
	var stopping []*unstructured.Unstructured
	for _, before := range builds {
		after, changed, err := r.builder.Cancel(ctx, before, r.Phases)
		if err != nil {
			return r.afterCancelling(err)
		}
		if changed {
			r.shown = append(r.shown, after)
			r.diffs = append(r.diffs, ansible.ObjectDiff(map[string]any{"cancelled": false}, map[string]any{"cancelled": true}).Titled(apply.Title(after)))
		} else if build.Cancelling(after) && !build.Ended(after) {
			stopping = append(stopping, after)
		}
	}
	if !wait {
		return nil
	}
	all := slices.Concat(r.shown, stopping)
	err = r.builder.Wait(ctx, all, seconds(r.WaitTimeout), seconds(r.WaitSleep))
	copy(r.shown, all)
	return err
}

func (r *buildRun) start(ctx context.Context, wait bool) error {
	started, err := r.builder.Start(ctx, r.source, build.Overrides{
		Env: buildVariables(r.Env), Arguments: buildVariables(r.Arguments), Commit: r.Commit, NoCache: r.NoCache, Incremental: r.Incremental,
	})
	if err != nil {
		return r.afterCancelling(err)
	}
	// The diff leaves out the variables, which may be secret.
	diff := ansible.ObjectDiff(nil, map[string]any{"from": r.source.Kind + " " + r.source.Name})
	r.diffs, r.shown = append(r.diffs, diff.Titled("A new Build in "+r.Namespace)), nil
	if started == nil {
		return nil
	}
	r.shown = append(r.shown, started)
	if !wait {
		return nil
	}
	if err := r.builder.Wait(ctx, r.shown, seconds(r.WaitTimeout), seconds(r.WaitSleep)); err != nil {
		return err
	}
	return build.Failure(r.shown[0])
}

func (r *buildRun) afterCancelling(err error) error {
	if r.preview {
		return err
	}
	var titles []string
	for _, cancelled := range r.shown {
		titles = append(titles, apply.Title(cancelled))
	}
	return fmt.Errorf("%w%s", err, listed("Cancelled", titles))
}
