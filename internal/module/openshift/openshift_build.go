package openshift

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/openshift/build"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var openShiftBuildModule = task.NewModule("openshift_build", ansible.Rules{
	MutuallyExclusive: [][]string{{"build_name", "build_config_name"}},
	RequiredOneOf:     [][]string{{"build_name", "build_config_name"}},
	Empty:             options.ClusterRules,
}, runOpenShiftBuild)

type openShiftBuildOptions struct {
	options.Cluster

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

// buildVariable is one item of build_args or env_vars.
type buildVariable struct {
	Name  string `option:"name"`
	Value string `option:"value"`
}

// buildVariables converts the items of build_args or env_vars.
func buildVariables(given []buildVariable) (variables []build.Variable) {
	for _, variable := range given {
		variables = append(variables, build.Variable(variable))
	}
	return variables
}

// runOpenShiftBuild starts a Build, cancels Builds, or with state: restarted does both.
// The result lists the new Build if there is one, and otherwise those that were cancelled.
func runOpenShiftBuild(ctx context.Context, t *task.Task, o *openShiftBuildOptions) (ansible.Result, error) {
	source := build.Source{Kind: "BuildConfig", Name: o.ConfigName}
	if o.Name != "" {
		source = build.Source{Kind: "Build", Name: o.Name}
	}
	if o.Namespace == "" || source.Name == "" {
		return nil, errors.New("namespace, and build_name or build_config_name, must not be empty")
	}
	o.warnOfUnused(ctx)
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	builder, err := build.NewBuilder(ctx, client, o.Namespace, t.CheckMode)
	if err != nil {
		return nil, err
	}

	var found apply.ChangeSet
	var started *apply.Change
	if o.State != "started" {
		found, err = builder.Cancel(ctx, source, o.Phases)
	}
	if o.State != "cancelled" && err == nil {
		started, err = builder.Start(ctx, source, build.Overrides{
			Env:         buildVariables(o.Env),
			Arguments:   buildVariables(o.Arguments),
			Commit:      o.Commit,
			NoCache:     o.NoCache,
			Incremental: o.Incremental,
		})
	}
	result := t.ResultOf(found)
	shown := found.Changed()
	awaited := found.Where(build.Stopping)
	if started != nil {
		t.AddChange(result, "A new Build in "+o.Namespace, nil, started.After)
		listBuild(ctx, t, o.Namespace, source, started)
		shown = apply.ChangeSet{started}.Where(func(c *apply.Change) bool { return c.Object != nil })
		awaited = shown
	}
	switch {
	case err == nil && started == nil && len(found) == 0:
		notice.Warn(ctx, "No build was found for %s %s/%s, so there was nothing to cancel.", source.Kind, o.Namespace, source.Name)
	case t.CheckMode:
	case err != nil:
		err = fmt.Errorf("%w%s", err, shown.Listed("Cancelled"))
	case o.Wait:
		err = builder.Wait(ctx, awaited, options.Seconds(o.WaitTimeout), options.Seconds(o.WaitSleep))
		if err == nil && started != nil {
			err = build.Failure(started.Object)
		}
	}
	return result.With("builds", shown.Objects()), err
}

// listBuild adds a new Build to the task's `changes`. In check mode the Build has no number yet, so it is listed by the
// prefix of its name, and what it does is noted as unknown.
func listBuild(ctx context.Context, t *task.Task, namespace string, source build.Source, started *apply.Change) {
	object := started.Object
	if object == nil {
		prefix := source.Name + "-"
		if source.Kind == "Build" {
			prefix = strings.TrimRight(source.Name, "0123456789")
		}
		object = task.Named(build.APIVersion, "Build", namespace, prefix)
		notice.Unknown(ctx, "A build of %s %s/%s runs, and may push an image and start deployments.", source.Kind, namespace, source.Name)
	}
	t.ListChange(task.Create, object, nil, started.After)
}

// warnOfUnused warns of the options that have no effect in the task's state.
func (o *openShiftBuildOptions) warnOfUnused(ctx context.Context) {
	overrides := len(o.Arguments)+len(o.Env) > 0 || o.Commit != "" || o.NoCache != nil || o.Incremental != nil
	if o.State == "cancelled" && overrides {
		notice.Warn(ctx, "build_args, commit, env_vars, incremental and no_cache have no effect with state: cancelled.")
	}
	if o.State == "started" && len(o.Phases) > 0 {
		notice.Warn(ctx, "build_phases has no effect with state: started.")
	}
}
