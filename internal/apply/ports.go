package apply

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// A strategic merge keys ports by number alone, so it folds 53/TCP and 53/UDP into one. Where a number is
// used with two protocols, the merge is done here, keyed by this extra field, and only its result is sent.
const portKey = "kubeplayPortKey"

// portsClash reports whether one object uses a port number with two protocols.
func portsClash(objects ...map[string]any) bool {
	return slices.ContainsFunc(objects, func(object map[string]any) (clash bool) {
		eachPortList(object, func(ports []map[string]any) {
			seen := map[string]bool{}
			for _, port := range ports {
				clash = clash || seen[portNumber(port)]
				seen[portNumber(port)] = true
			}
		})
		return clash
	})
}

// mergeByProtocol returns a JSON merge patch that holds only for this version of the live object.
// With no previous definition, wanted is itself a strategic merge patch.
func mergeByProtocol(previous, wanted, live map[string]any, kind rules) (result map[string]any, err error) {
	defer func() {
		if recover() != nil {
			err = errMalformed
		}
	}()
	kind.byProtocol = true
	patch := withPortKeys(wanted)
	if previous != nil {
		if patch, err = threeWay(withPortKeys(previous), patch, withPortKeys(live), kind); err != nil {
			return nil, err
		}
	}
	merged, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(withPortKeys(live), patch, kind)
	if err != nil {
		return nil, fmt.Errorf("the definition cannot be merged with the live object: %w", err)
	}
	eachPortList(map[string]any(merged), func(ports []map[string]any) {
		for _, port := range ports {
			delete(port, portKey)
		}
	})
	data, err := mergePatch(live, merged)
	if err != nil {
		return nil, err
	}
	return result, utiljson.Unmarshal(data, &result)
}

func withPortKeys(object map[string]any) map[string]any {
	keyed := runtime.DeepCopyJSON(object)
	eachPortList(keyed, func(ports []map[string]any) {
		for _, port := range ports {
			protocol, _ := port["protocol"].(string)
			port[portKey] = portNumber(port) + "/" + cmp.Or(protocol, "TCP")
		}
	})
	return keyed
}

func portNumber(port map[string]any) string {
	return fmt.Sprint(port["port"], port["containerPort"])
}

func eachPortList(value any, visit func(ports []map[string]any)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			eachPortList(item, visit)
		}
	case map[string]any:
		for _, item := range value {
			eachPortList(item, visit)
		}
		list, _ := value["ports"].([]any)
		var ports []map[string]any
		for _, item := range list {
			if port, isMapping := item.(map[string]any); isMapping {
				ports = append(ports, port)
			}
		}
		visit(ports)
	}
}
