package plugin

import (
	"context"
	"errors"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/manifest"
	"kubeplay/internal/manifest/configmap"
	"kubeplay/internal/task"
	"kubeplay/internal/task/definitions"
)

// configResourceName returns the name that append_hash gives a ConfigMap or Secret.
// It loads the definition as the k8s module does, so that both compute the same hash.
func configResourceName(ctx context.Context, t *task.Task, args *struct{ Definition ansible.Value }) (ansible.Result, error) {
	definition, isDict := args.Definition.Any.(map[string]any)
	if !isDict {
		return nil, errors.New("the input must be one ConfigMap or Secret as a dict; for YAML text, add the from_yaml filter first")
	}
	if nested.Text(definition, "metadata", "name") == "" {
		return nil, errors.New("resource must have a metadata.name key to generate a resource name")
	}
	if definition["kind"] == nil {
		return nil, errors.New("the input needs a kind, ConfigMap or Secret")
	}
	loader := definitions.NewLoader(t, definitions.Source{Definition: definition}, 0)
	objects, err := loader.Load(ctx, manifest.Defaults{APIVersion: "v1"})
	if err != nil {
		return nil, err
	}
	if len(objects) != 1 {
		return nil, errors.New("the input must be one ConfigMap or Secret, not a list")
	}
	name, err := configmap.HashedName(objects[0])
	return ansible.Result{"found": name}, err
}
