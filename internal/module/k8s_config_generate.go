package module

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/manifest/configmap"
)

const defaultGeneratedLength = 32

// generate draws a value for each key. keepGenerated drops it again if the Secret has the key by then.
func (o *k8sConfigOptions) generate(values configmap.Values) error {
	switch {
	case len(o.Generate) == 0:
	case o.Kind != "Secret":
		return errors.New("generate makes secrets, which a ConfigMap would show to anyone: set kind: Secret")
	case o.AppendHash:
		return errors.New("generate cannot stand beside append_hash, since each new name would lose the values")
	}
	for _, key := range slices.Sorted(maps.Keys(o.Generate)) {
		length, characters, err := parseRecipe(o.Generate[key])
		if err == nil {
			err = values.Generate(key, length, characters)
		}
		if err != nil {
			return fmt.Errorf("generate: %q: %w", key, err)
		}
	}
	return nil
}

func parseRecipe(given any) (length int64, characters string, err error) {
	recipe, isMapping := given.(map[string]any)
	if !isMapping && given != nil {
		return 0, "", errors.New("give a mapping such as {length: 24}")
	}
	length = defaultGeneratedLength
	characters = configmap.Alphanumerics
	for name, value := range recipe {
		switch text, isText := value.(string); {
		case name == "length":
			length, err = strconv.ParseInt(fmt.Sprint(value), 10, 64)
			if err != nil {
				return 0, "", errors.New("length must be a whole number")
			}
		case name == "characters" && isText:
			characters = text
		case name == "characters":
			return 0, "", errors.New("characters must be text; quote it")
		default:
			return 0, "", fmt.Errorf("%q is not one of length and characters", name)
		}
	}
	return length, characters, nil
}

// keepGenerated ties every write to the version that was read, so that of several racing tasks one draws and all keep its value.
func (o *k8sConfigOptions) keepGenerated(t *task, applier *apply.Applier) {
	if len(o.Generate) == 0 {
		return
	}
	applier.RequireResourceVersion = true
	applier.KeepLive = func(wanted, live *unstructured.Unstructured, _ func(...string) bool) {
		t.mask.Object(live)
		for key := range o.Generate {
			configmap.KeepValue(wanted, live, key)
		}
	}
}
