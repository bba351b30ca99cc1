package inventory

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// hostsOf returns a host for each container and each service of a listing. They have no Name or Groups yet.
func hostsOf(listing Listing) []*Host {
	var hosts []*Host
	for i := range listing.Pods {
		hosts = append(hosts, containerHosts(&listing.Pods[i])...)
	}
	for i := range listing.Services {
		service := &listing.Services[i]
		hosts = append(hosts, &Host{
			Namespace: service.Namespace,
			Vars:      serviceVars(service),
			shortName: service.Name,
			labels:    service.Labels,
		})
	}
	return hosts
}

// containerHosts returns a host for each of the pod's containers and sidecars, which are the init containers that keep running.
// The host of a container that is not running is marked as excluded, and has no variables.
func containerHosts(pod *corev1.Pod) []*Host {
	sidecars := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(c corev1.Container) bool {
		return c.RestartPolicy == nil || *c.RestartPolicy != corev1.ContainerRestartPolicyAlways
	})
	statuses := slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses)
	// A pod that was evicted, or whose node was lost, may keep its containers' last state.
	ended := pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	var hosts []*Host
	for _, container := range slices.Concat(pod.Spec.Containers, sidecars) {
		running := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool {
			return s.Name == container.Name && s.State.Running != nil
		})
		host := &Host{
			Namespace: pod.Namespace,
			Pod:       pod.Name,
			Container: container.Name,
			shortName: pod.Name + "_" + container.Name,
			labels:    pod.Labels,
			excluded:  ended || running < 0,
		}
		if !host.excluded {
			host.Vars = containerVars(pod, &statuses[running])
		}
		hosts = append(hosts, host)
	}
	return hosts
}

// containerVars returns the host variables of a running container.
func containerVars(pod *corev1.Pod, status *corev1.ContainerStatus) map[string]any {
	return map[string]any{
		"object_type":          "pod",
		"labels":               orEmpty(pod.Labels),
		"annotations":          orEmpty(pod.Annotations),
		"cluster_name":         nil,
		"pod_name":             pod.Name,
		"pod_node_name":        orNull(pod.Spec.NodeName),
		"pod_host_ip":          orNull(pod.Status.HostIP),
		"pod_ip":               orNull(pod.Status.PodIP),
		"pod_phase":            pod.Status.Phase,
		"pod_self_link":        nil,
		"pod_resource_version": pod.ResourceVersion,
		"pod_uid":              pod.UID,
		"container_name":       status.Name,
		"container_image":      status.Image,
		"container_state":      "Running",
		"container_ready":      status.Ready,
	}
}

// serviceVars returns the host variables of a service. Optional ones are left out if the service does not set them.
func serviceVars(service *corev1.Service) map[string]any {
	spec := service.Spec
	ports := []map[string]any{}
	for _, port := range spec.Ports {
		ports = append(ports, map[string]any{
			"name": orNull(port.Name), "port": port.Port, "protocol": port.Protocol,
			"targetPort": port.TargetPort, "nodePort": orNull(port.NodePort),
		})
	}
	vars := map[string]any{
		"object_type":      "service",
		"labels":           orEmpty(service.Labels),
		"annotations":      orEmpty(service.Annotations),
		"cluster_name":     nil,
		"self_link":        nil,
		"resource_version": service.ResourceVersion,
		"uid":              service.UID,
		"type":             spec.Type,
		"ports":            ports,
	}
	for name, value := range map[string]any{
		"cluster_ip":              orNull(spec.ClusterIP),
		"external_name":           orNull(spec.ExternalName),
		"external_traffic_policy": orNull(spec.ExternalTrafficPolicy),
		"health_check_node_port":  orNull(spec.HealthCheckNodePort),
		"load_balancer_ip":        orNull(spec.LoadBalancerIP),
	} {
		if value != nil {
			vars[name] = value
		}
	}
	if len(spec.ExternalIPs) > 0 {
		vars["external_ips"] = spec.ExternalIPs
	}
	if len(spec.Selector) > 0 {
		vars["selector"] = spec.Selector
	}
	var addresses []map[string]any
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		addresses = append(addresses, map[string]any{"hostname": orNull(ingress.Hostname), "ip": orNull(ingress.IP)})
	}
	if addresses != nil {
		vars["load_balancer"] = addresses
	}
	return vars
}

func orEmpty(entries map[string]string) map[string]string {
	if entries == nil {
		return map[string]string{}
	}
	return entries
}

// orNull returns nil for a zero value, so that Ansible sees null.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}
