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

// triggerPath matches a trigger's fieldPath. It captures the list of containers, and then the container's name or its index.
var triggerPath = regexp.MustCompile(`(containers|initContainers)\[(?:\?\(@\.name\s*==\s*["']([^"']+)["']\)|(\d+))\]\.image$`)

// keepTriggeredImages implements apply.Applier.KeepLive. It copies the live image into desired for each container that an image
// trigger controls. A trigger that is only on the live object, as after `oc set triggers`, counts too if untouched reports that
// the write leaves it in place.
func keepTriggeredImages(desired, live *unstructured.Unstructured, untouched func(path ...string) bool) {
	owned := slices.Concat(annotatedContainers(desired), keepTriggerState(desired, live))
	if untouched("metadata", "annotations", triggersAnnotation) {
		owned = append(owned, annotatedContainers(live)...)
	}
	if untouched("spec", "triggers") {
		owned = append(owned, keepTriggerState(live.DeepCopy(), live)...)
	}
	for _, list := range []string{"containers", "initContainers"} {
		for _, container := range containers(desired, list) {
			name, _ := container["name"].(string)
			for _, running := range containers(live, list) {
				if running["name"] == name && slices.Contains(owned, name) && running["image"] != nil {
					container["image"] = running["image"]
				}
			}
		}
	}
}

// annotatedContainers returns the names of the containers that the triggers annotation controls. Paused triggers do not count.
func annotatedContainers(object *unstructured.Unstructured) (names []string) {
	var triggers []struct {
		FieldPath string
		Paused    any // OpenShift's own examples write it as a string.
	}
	if json.Unmarshal([]byte(object.GetAnnotations()[triggersAnnotation]), &triggers) != nil {
		return nil
	}
	for _, trigger := range triggers {
		path := triggerPath.FindStringSubmatch(trigger.FieldPath)
		if path == nil || trigger.Paused == true || trigger.Paused == "true" {
			continue
		}
		name := path[2]
		list := containers(object, path[1])
		if index, err := strconv.Atoi(path[3]); err == nil && index < len(list) {
			name, _ = list[index]["name"].(string)
		}
		names = append(names, name)
	}
	return names
}

// keepTriggerState copies lastTriggeredImage from a live DeploymentConfig's triggers into those of desired. It returns the
// names of the containers that the triggers of desired control.
func keepTriggerState(desired, live *unstructured.Unstructured) (names []string) {
	if desired.GetKind() != "DeploymentConfig" {
		return nil
	}
	for _, trigger := range nested.Maps(desired.Object, "spec", "triggers") {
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

// containers returns the containers or initContainers of a pod, a workload or a CronJob. They are not copies.
func containers(object *unstructured.Unstructured, list string) []map[string]any {
	return slices.Concat(
		nested.Maps(object.Object, "spec", list),
		nested.Maps(object.Object, "spec", "template", "spec", list),
		nested.Maps(object.Object, "spec", "jobTemplate", "spec", "template", "spec", list))
}
