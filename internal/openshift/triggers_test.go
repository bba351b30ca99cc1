package openshift

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/openshift/internal/fakeapi"
)

func TestKeepTriggeredImages(t *testing.T) {
	annotation := func(trigger string) string {
		return fmt.Sprintf("metadata: {annotations: {%s: '[{%s}]'}}, ", triggersAnnotation, trigger)
	}
	const (
		byName   = `"fieldPath": "spec.template.spec.containers[?(@.name==\"b\")].image"`
		byIndex  = `"fieldPath": "spec.template.spec.containers[0].image"`
		template = "spec: {template: {spec: {containers: [{name: a, image: IMAGE}, {name: b, image: IMAGE}]}}}"
	)
	for name, c := range map[string]struct {
		desired, live string
		untouched     bool
		want          []string
	}{
		"no trigger":                {want: []string{"new", "new"}},
		"container by name":         {desired: annotation(byName), want: []string{"new", "live"}},
		"container by index":        {desired: annotation(byIndex), want: []string{"live", "new"}},
		"index out of range":        {desired: annotation(`"fieldPath": "spec.containers[9].image"`), want: []string{"new", "new"}},
		"paused":                    {desired: annotation(byName + `, "paused": true`), want: []string{"new", "new"}},
		"paused as a string":        {desired: annotation(byName + `, "paused": "true"`), want: []string{"new", "new"}},
		"malformed annotation":      {desired: annotation("oops"), want: []string{"new", "new"}},
		"live trigger that stays":   {live: annotation(byName), untouched: true, want: []string{"new", "live"}},
		"live trigger that is gone": {live: annotation(byName), want: []string{"new", "new"}},
	} {
		t.Run(name, func(t *testing.T) {
			desired := fakeapi.Object(t, c.desired+strings.ReplaceAll(template, "IMAGE", "new"))
			live := fakeapi.Object(t, c.live+strings.ReplaceAll(template, "IMAGE", "live"))
			keepTriggeredImages(desired, live, func(...string) bool { return c.untouched })
			var got []string
			for _, container := range containers(desired, "containers") {
				got = append(got, nested.Text(container, "image"))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestKeepTriggerState(t *testing.T) {
	live := fakeapi.Object(t, `kind: DeploymentConfig, spec: {triggers: [
		{type: ConfigChange}, {imageChangeParams: {from: {name: 'web:1'}, lastTriggeredImage: last}}]}`)
	for name, c := range map[string]struct {
		kind, from, wantImage string
		wantNames             []string
	}{
		"same tag":     {"DeploymentConfig", "web:1", "last", []string{"a"}},
		"another tag":  {"DeploymentConfig", "web:2", "", []string{"a"}},
		"another kind": {"BuildConfig", "web:1", "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			desired := fakeapi.Object(t, fmt.Sprintf(`kind: %s, spec: {triggers: [
				{type: ConfigChange}, {imageChangeParams: {from: {name: %q}, containerNames: [a]}}]}`, c.kind, c.from))
			names := keepTriggerState(desired, live)
			image := nested.Text(nested.Maps(desired.Object, "spec", "triggers")[1], "imageChangeParams", "lastTriggeredImage")
			if image != c.wantImage || !slices.Equal(names, c.wantNames) {
				t.Errorf("got %q and %q, want %q and %q", image, names, c.wantImage, c.wantNames)
			}
		})
	}
}
