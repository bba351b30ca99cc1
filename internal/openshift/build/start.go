package build

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
)

// Variable is an environment variable or a build argument.
type Variable struct{ Name, Value string }

// Overrides are the settings in which a new build differs from its source. A nil or empty field keeps the source's setting.
type Overrides struct {
	Env, Arguments       []Variable
	Commit               string
	NoCache, Incremental *bool
}

// Start instantiates a BuildConfig, or clones a Build. In a preview it only checks that the source exists, and the change has
// no Object. A request whose response is lost is not retried, since there is no way to tell whether it created a build.
func (b Builder) Start(ctx context.Context, from Source, overrides Overrides) (*apply.Change, error) {
	resource, err := b.client.Resolve(ctx, APIVersion, from.Kind)
	if err != nil {
		return nil, err
	}
	objects := b.client.Objects(resource, b.namespace)
	action := "instantiate"
	if from.Kind == "Build" {
		action = "clone"
	}
	var build *unstructured.Unstructured
	if b.preview {
		_, err = objects.Get(ctx, from.Name, metav1.GetOptions{})
	} else {
		build, err = objects.Create(ctx, overrides.buildRequest(from.Name), metav1.CreateOptions{}, action)
	}
	if err != nil {
		return nil, fmt.Errorf("Failed to %s %s %s/%s due to: %w", action, from.Kind, b.namespace, from.Name, err)
	}
	if build != nil {
		overrides.warnOfUnused(ctx, build)
	}
	// The change leaves out the variables, which may be secret.
	after := map[string]any{"from": from.Kind + " " + from.Name}
	return &apply.Change{Resource: b.builds, Object: build, Action: apply.CreateAction, Changed: true, After: after}, nil
}

// buildRequest returns the BuildRequest that starts a build from the named source.
func (o Overrides) buildRequest(name string) *unstructured.Unstructured {
	request := map[string]any{
		"apiVersion": APIVersion, "kind": "BuildRequest", "metadata": map[string]any{"name": name},
		"triggeredBy": []any{map[string]any{"message": "Manually triggered"}},
	}
	if len(o.Env) > 0 {
		request["env"] = encodeVariables(o.Env)
	}
	if o.Commit != "" {
		request["revision"] = map[string]any{"git": map[string]any{"commit": o.Commit}}
	}
	if o.Incremental != nil {
		request["sourceStrategyOptions"] = map[string]any{"incremental": *o.Incremental}
	}
	docker := map[string]any{}
	if len(o.Arguments) > 0 {
		docker["buildArgs"] = encodeVariables(o.Arguments)
	}
	if o.NoCache != nil {
		docker["noCache"] = *o.NoCache
	}
	if len(docker) > 0 {
		request["dockerStrategyOptions"] = docker
	}
	return &unstructured.Unstructured{Object: request}
}

// encodeVariables converts variables to the API's list of name and value pairs.
func encodeVariables(variables []Variable) []any {
	encoded := make([]any, len(variables))
	for i, variable := range variables {
		encoded[i] = map[string]any{"name": variable.Name, "value": variable.Value}
	}
	return encoded
}

// warnOfUnused warns about overrides that do not apply to the build's strategy.
func (o Overrides) warnOfUnused(ctx context.Context, build *unstructured.Unstructured) {
	strategy := nested.Map(build.Object, "spec", "strategy")
	if strategy["dockerStrategy"] == nil && (o.NoCache != nil || len(o.Arguments) > 0) {
		notice.Warn(ctx, "no_cache and build_args have no effect on %s, which is not a Docker build.", build.GetName())
	}
	if strategy["sourceStrategy"] == nil && o.Incremental != nil {
		notice.Warn(ctx, "incremental has no effect on %s, which is not a Source build.", build.GetName())
	}
}
