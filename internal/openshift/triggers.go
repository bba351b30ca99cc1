package openshift

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
)

const triggersAnnotation = "image.openshift.io/triggers"

// triggerPath is a container's image as the annotation names it: by the container's name, or by its index.
var triggerPath = regexp.MustCompile(`(containers|initContainers)\[(?:\?\(@\.name\s*==\s*["']([^"']+)["']\)|(\d+))\]\.image$`)

// keepTriggeredImages keeps the live image wherever a trigger owns it, also one that is
// only on the live object, as `oc set triggers` leaves it.
func keepTriggeredImages(wanted, live *unstructured.Unstructured, untouched func(path ...string) bool) {
	owned := slices.Concat(namedByAnnotation(wanted), keepTriggerState(wanted, live))
	if untouched("metadata", "annotations", triggersAnnotation) {
		owned = append(owned, namedByAnnotation(live)...)
	}
	if untouched("spec", "triggers") {
		owned = append(owned, keepTriggerState(live.DeepCopy(), live)...)
	}
	for _, list := range []string{"containers", "initContainers"} {
		for _, container := range containers(wanted, list) {
			name, _ := container["name"].(string)
			for _, running := range containers(live, list) {
				if running["name"] == name && slices.Contains(owned, name) && running["image"] != nil {
					container["image"] = running["image"]
				}
			}
		}
	}
}

func namedByAnnotation(wanted *unstructured.Unstructured) (names []string) {
	var triggers []struct {
		FieldPath string
		Paused    any // OpenShift's own examples write it as a string.
	}
	if json.Unmarshal([]byte(wanted.GetAnnotations()[triggersAnnotation]), &triggers) != nil {
		return nil
	}
	for _, trigger := range triggers {
		path := triggerPath.FindStringSubmatch(trigger.FieldPath)
		if path == nil || trigger.Paused == true || trigger.Paused == "true" {
			continue
		}
		name := path[2]
		list := containers(wanted, path[1])
		if index, err := strconv.Atoi(path[3]); err == nil && index < len(list) {
			name, _ = list[index]["name"].(string)
		}
		names = append(names, name)
	}
	return names
}

// keepTriggerState keeps what the server has added to a DeploymentConfig's triggers, and names their containers.
func keepTriggerState(wanted, live *unstructured.Unstructured) (names []string) {
	if wanted.GetKind() != "DeploymentConfig" {
		return nil
	}
	for _, trigger := range nested.Maps(wanted.Object, "spec", "triggers") {
		params, _ := trigger["imageChangeParams"].(map[string]any)
		from, _ := params["from"].(map[string]any)
		for _, liveTrigger := range nested.Maps(live.Object, "spec", "triggers") {
			liveParams, _ := liveTrigger["imageChangeParams"].(map[string]any)
			liveFrom, _ := liveParams["from"].(map[string]any)
			name, _ := from["name"].(string)
			if last := liveParams["lastTriggeredImage"]; name != "" && liveFrom["name"] == name && last != nil {
				params["lastTriggeredImage"] = last
			}
		}
		owned, _, _ := unstructured.NestedStringSlice(params, "containerNames")
		names = append(names, owned...)
	}
	return names
}

func containers(object *unstructured.Unstructured, list string) []map[string]any {
	return slices.Concat(
		nested.Maps(object.Object, "spec", list),
		nested.Maps(object.Object, "spec", "template", "spec", list),
		nested.Maps(object.Object, "spec", "jobTemplate", "spec", "template", "spec", list))
}
