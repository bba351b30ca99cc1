package apply

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const triggersAnnotation = "image.openshift.io/triggers"

// triggerPath is a container's image as the annotation names it: by the container's name, or by its index.
var triggerPath = regexp.MustCompile(`(containers|initContainers)\[(?:\?\(@\.name\s*==\s*["']([^"']+)["']\)|(\d+))\]\.image$`)

// toSend returns a copy of the definition, with the live image wherever an OpenShift trigger owns it.
func (a *Applier) toSend(wanted, live *unstructured.Unstructured) *unstructured.Unstructured {
	wanted = wanted.DeepCopy()
	if !a.OpenShift || live == nil {
		return wanted
	}
	owned := slices.Concat(namedByAnnotation(wanted), keepTriggerState(wanted, live))
	if a.keepsLive(wanted, live, "metadata", "annotations", triggersAnnotation) {
		owned = append(owned, namedByAnnotation(live)...)
	}
	if a.keepsLive(wanted, live, "spec", "triggers") {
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
	return wanted
}

// keepsLive reports whether the write leaves a field of the live object alone, such as one that `oc set triggers` made.
func (a *Applier) keepsLive(wanted, live *unstructured.Unstructured, path ...string) bool {
	previous, _ := lastApplied(live)
	_, given, _ := unstructured.NestedFieldNoCopy(wanted.Object, path...)
	_, wasGiven, _ := unstructured.NestedFieldNoCopy(previous, path...)
	return !given && a.Strategy != Replace && (a.Strategy != ClientSide || !wasGiven)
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
		name, list := path[2], containers(wanted, path[1])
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
	for _, trigger := range mappings(wanted.Object, "spec", "triggers") {
		params, _ := trigger["imageChangeParams"].(map[string]any)
		from, _ := params["from"].(map[string]any)
		for _, liveTrigger := range mappings(live.Object, "spec", "triggers") {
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
		mappings(object.Object, "spec", list),
		mappings(object.Object, "spec", "template", "spec", list),
		mappings(object.Object, "spec", "jobTemplate", "spec", "template", "spec", list))
}

// mappings returns the list's own items, not copies.
func mappings(object map[string]any, path ...string) (found []map[string]any) {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := value.([]any)
	for _, item := range list {
		if mapping, isMapping := item.(map[string]any); isMapping {
			found = append(found, mapping)
		}
	}
	return found
}
