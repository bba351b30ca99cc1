package k8s

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/apply/quirks"
	"kubeplay/internal/cluster"
	"kubeplay/internal/manifest/configmap"
	"kubeplay/internal/task"
)

// defaultGeneratedLength is the number of characters in a generated value whose spec has no length.
const defaultGeneratedLength = 32

// generateValues adds a random value for each key in generate, and sets o.generators.
// keepGenerated discards a value if the live Secret has one that stays.
func (o *k8sConfigOptions) generateValues(values configmap.Values) error {
	switch {
	case len(o.Generate) == 0:
	case o.Kind != "Secret":
		return errors.New("generate makes secrets, which a ConfigMap would show to anyone: set kind: Secret")
	case o.AppendHash:
		return errors.New("generate cannot be combined with append_hash, since each new name would lose the values")
	}
	for _, key := range slices.Sorted(maps.Keys(o.Generate)) {
		generator, err := parseGenerateSpec(key, o.Generate[key])
		if err == nil {
			err = values.Generate(generator)
		}
		if err != nil {
			return fmt.Errorf("generate: %q: %w", key, err)
		}
		o.generators = append(o.generators, generator)
	}
	return nil
}

// parseGenerateSpec parses the value of one key in generate, which is null or a mapping with length, characters and rotate.
// What is left out defaults to defaultGeneratedLength, to letters and digits, and to false.
func parseGenerateSpec(key string, given any) (*configmap.Generator, error) {
	spec, isMapping := given.(map[string]any)
	if !isMapping && given != nil {
		return nil, errors.New("give a mapping such as {length: 24}")
	}
	generator := &configmap.Generator{Key: key, Length: defaultGeneratedLength, Characters: configmap.Alphanumerics}
	for name, value := range spec {
		switch name {
		case "length":
			length, err := strconv.ParseInt(fmt.Sprint(value), 10, 64)
			if err != nil {
				return nil, errors.New("length must be a whole number")
			}
			generator.Length = length
		case "characters":
			characters, isText := value.(string)
			if !isText {
				return nil, errors.New("characters must be text; quote it")
			}
			generator.Characters = characters
		case "rotate":
			rotate, isBool := ansible.ParseBool(value)
			if !isBool {
				return nil, errors.New("rotate must be true or false; for a variable that may be empty, add | default(false, true)")
			}
			generator.Rotate = rotate
		default:
			return nil, fmt.Errorf("%q is not one of length, characters and rotate", name)
		}
	}
	return generator, nil
}

// keepGenerated makes the applier keep the live value of each generated key, except a value that the task rotates.
// Every write has a resourceVersion precondition, so that if several tasks race, one value wins and all of them keep it.
func (o *k8sConfigOptions) keepGenerated(t *task.Task, applier *apply.Applier) {
	if len(o.generators) == 0 {
		return
	}
	applier.RequireResourceVersion = true
	applier.KeepLive = func(desired, live *unstructured.Unstructured, _ func(...string) bool) {
		t.Mask.Object(live)
		for _, generator := range o.generators {
			generator.KeepLive(desired, live)
		}
	}
	if !slices.ContainsFunc(o.generators, func(g *configmap.Generator) bool { return g.Rotate }) {
		return
	}
	// The values to replace are read before any write. After a lost response, KeepLive may see the task's own.
	applier.Provision = func(
		ctx context.Context, resource cluster.Resource, desired *unstructured.Unstructured,
	) (_, _ *unstructured.Unstructured, err error) {
		live, err := quirks.Get(ctx, applier.Client, quirks.Target{Resource: resource, Namespace: desired.GetNamespace(), Name: o.Name})
		if err != nil {
			return nil, nil, apply.Failure("retrieve requested", apply.Title(desired), err, "")
		}
		for _, generator := range o.generators {
			generator.Retire(desired, live)
		}
		t.Mask.Object(desired)
		return nil, nil, nil
	}
}
