package predict

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
)

// This file holds what the server does for the addresses and ports of a Service, which a dry run of a create does not show.

// isService reports whether an object is a Service.
func isService(object *unstructured.Unstructured) bool {
	return object != nil && object.GetAPIVersion() == "v1" && object.GetKind() == "Service"
}

// withoutAllocated returns an object without the address that a dry run gave its previous version. That is no real address,
// so the server would reject it.
func withoutAllocated(object, previous *unstructured.Unstructured) *unstructured.Unstructured {
	address := nested.Text(object.Object, "spec", "clusterIP")
	if !isService(previous) || address == "None" || address != nested.Text(previous.Object, "spec", "clusterIP") {
		return object
	}
	object = object.DeepCopy()
	unstructured.RemoveNestedField(object.Object, "spec", "clusterIP")
	unstructured.RemoveNestedField(object.Object, "spec", "clusterIPs")
	return object
}

// keepAllocated gives an object from a dry run of a create what the server keeps in an update: its previous status, and a
// Service's address.
func keepAllocated(object, previous *unstructured.Unstructured) {
	if previous == nil {
		return
	}
	if status, found := previous.Object["status"]; found && cluster.IsBuiltIn(object.GroupVersionKind().Group) {
		object.Object["status"] = status
	}
	if isService(previous) && nested.Text(object.Object, "spec", "clusterIP") != "" {
		for _, name := range []string{"clusterIP", "clusterIPs"} {
			if value := nested.Value(previous.Object, "spec", name); value != nil {
				_ = unstructured.SetNestedField(object.Object, value, "spec", name) // The server has returned a mapping.
			}
		}
	}
}

// fieldsOfServiceTypes holds the fields of a Service's spec that only some types have, and those types.
var fieldsOfServiceTypes = map[string][]string{
	"ipFamilies":                    {"ClusterIP", "NodePort", "LoadBalancer"},
	"ipFamilyPolicy":                {"ClusterIP", "NodePort", "LoadBalancer"},
	"internalTrafficPolicy":         {"ClusterIP", "NodePort", "LoadBalancer"},
	"externalTrafficPolicy":         {"NodePort", "LoadBalancer"},
	"allocateLoadBalancerNodePorts": {"LoadBalancer"},
	"loadBalancerClass":             {"LoadBalancer"},
	"healthCheckNodePort":           {"LoadBalancer"},
}

// dropFieldsOfOldType removes from an updated Service what only its previous type had, unless the update has changed that too.
// It follows dropTypeDependentFields in the server's strategy for Services.
func dropFieldsOfOldType(object, previous *unstructured.Unstructured) {
	if !isService(previous) {
		return
	}
	spec, _ := object.Object["spec"].(map[string]any)
	old := nested.Map(previous.Object, "spec")
	serviceType := cmp.Or(nested.Text(spec, "type"), "ClusterIP")
	for name, types := range fieldsOfServiceTypes {
		isUsed := slices.Contains(types, serviceType)
		switch name {
		case "externalTrafficPolicy":
			isUsed = isUsed || serviceType == "ClusterIP" && !nested.IsEmpty(spec["externalIPs"])
		case "healthCheckNodePort":
			isUsed = isUsed && spec["externalTrafficPolicy"] == "Local"
		}
		if !isUsed && reflect.DeepEqual(spec[name], old[name]) {
			delete(spec, name)
		}
	}
	if serviceType == "NodePort" || serviceType == "LoadBalancer" {
		return
	}
	for _, port := range nested.Maps(spec, "ports") {
		if holds(previous, fmt.Sprint(port["nodePort"])) {
			delete(port, "nodePort")
		}
	}
}

// alreadyAllocated matches the server's rejection of a node port or a cluster IP that another Service has.
var alreadyAllocated = regexp.MustCompile(`(\S+): provided (?:port|IP) is already allocated`)

// wouldBeReleased reports whether the server rejected a Service for a node port or an address that an earlier task would free.
func (o *Overlay) wouldBeReleased(c *call, err error) bool {
	if c.resource != services || !apierrors.IsInvalid(err) {
		return false
	}
	match := alreadyAllocated.FindStringSubmatch(err.Error())
	if match == nil {
		return false
	}
	changed := map[string]bool{}
	for k, p := range o.state.where(func(k key) bool { return k.resource == services || k.resource == namespaces }) {
		if p.hidesLive || !p.isNew {
			changed[cmp.Or(k.namespace, k.name)] = true
		}
	}
	for namespace := range changed {
		list, err := o.client.Objects(c.apiResource(), namespace).List(live(c.context()), metav1.ListOptions{})
		if err != nil {
			continue // The server's own error then stands.
		}
		for i := range list.Items {
			if holder := &list.Items[i]; holds(holder, match[1]) {
				k := key{resource: services, namespace: namespace, name: holder.GetName()}
				p, _ := o.state.get(k)
				if p.object == nil {
					return o.state.hidesLive(k)
				}
				return k == c.key || !holds(p.decode(), match[1])
			}
		}
	}
	return false
}

// holds reports whether a Service has a node port or a cluster IP, which is given as text.
func holds(service *unstructured.Unstructured, allocated string) bool {
	spec := nested.Map(service.Object, "spec")
	values, _ := spec["clusterIPs"].([]any)
	values = append(slices.Clone(values), spec["clusterIP"], spec["healthCheckNodePort"])
	for _, port := range nested.Maps(spec, "ports") {
		values = append(values, port["nodePort"])
	}
	return slices.ContainsFunc(values, func(value any) bool { return value != nil && fmt.Sprint(value) == allocated })
}
